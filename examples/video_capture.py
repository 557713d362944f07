"""Find the touches in a rendered head-mounted recording. Needs the extra `video`."""

import sys
import tempfile
from pathlib import Path

import cv2

import praxigram
from praxigram.simulation.video import Scene, panel_map, write_recording

scene = Scene([4, 1], size=(320, 240), fps=10, hovers=0)

with tempfile.TemporaryDirectory() as scratch:
    recording = write_recording(scene, Path(scratch, "recording"))
    photo = Path(scratch, "panel.png")
    cv2.imwrite(str(photo), panel_map())

    # With real video: praxigram.capture_study("recordings/", surface_map="panel.jpg")
    captured = praxigram.capture_study(recording, surface_map=photo)

print(captured)
print("Found:", captured.study.table("steps").select("start", "end", "x", "y"))
print("Planted:", scene.truth.touches.select("start", "end", "x", "y"))

folder = sys.argv[1] if len(sys.argv) > 1 else "praxigram-results"
praxigram.save(captured, folder)
