"""Model the shape of a simulated flock that a dog drives."""

import sys

import polars as pl

import praxigram

# With real tracks: study = praxigram.read("tracks.csv")
herd = praxigram.simulation.simulate_herding()
# The first 30 s of five drives keep this quick.
runs = herd.runs.head(5)
tracks = herd.table("tracks").filter(pl.col("time") < 30).join(runs, on="run", how="semi")
study = praxigram.Study(runs=runs, tracks=tracks)

shape = praxigram.fit_shape(study, driver="dog")
print(shape)

distances = [5, 10, 15]
speeds = shape.model.predict({"distance": distances}).extras["speed"]
for distance, speed in zip(distances, speeds, strict=True):
    print(f"With the dog {distance} m away, the flock moves at about {speed:.1f} m/s.")

folder = sys.argv[1] if len(sys.argv) > 1 else "praxigram-results"
praxigram.save(shape, folder)
