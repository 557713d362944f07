"""Score the registration stage of capture on its own.

The video is simulated, with seeds that were not used for tuning. --graffiti adds the real Oxford
pair, from a folder with graf1.png, graf3.png and H1to3p.xml.
Run: python benchmarks/capture_stages.py [--graffiti FOLDER]
"""

import argparse
from pathlib import Path
from time import process_time

import cv2
import numpy as np
import polars as pl

from praxigram.capture.frames import Camera, Frame
from praxigram.capture.registration import Locator, register, stitch_map
from praxigram.capture.registration.geometry import project
from praxigram.simulation.video import Scene, panel_map

FPS = 15


def score_registration(
    scene: Scene, frames: list[Frame], camera: Camera, surface: np.ndarray, true_map: np.ndarray
) -> dict[str, float]:
    """How far each frame's homography misplaces the hotspots in view. No hand is masked."""
    to_true = np.eye(3) if surface is true_map else register(surface, true_map)
    locator, start = Locator(surface, camera), process_time()
    poses = [locator.locate(frame) for frame in frames]
    seconds, spots, errors = process_time() - start, scene.truth.hotspots["x", "y"].to_numpy(), []
    for pose, true in zip(poses, scene.truth.homographies, strict=True):
        if pose.homography is not None:
            seen = project(np.linalg.inv(true), spots)
            in_view = ((seen >= 0) & (seen < scene.size)).all(axis=1)
            missed = project(to_true @ pose.homography, seen) - spots
            errors.append(np.linalg.norm(missed, axis=1)[in_view].max(initial=0))
    return {
        "frames": len(frames),
        "registered": len(errors),
        "worst_percent": 100 * max(errors) / true_map.shape[1],
        "ms": 1000 * seconds / len(frames),
    }


def simulated() -> None:
    """One recording for each skin tone, each on a panel of its own."""
    rows = []
    for k in range(5):
        scene = Scene([3, 1, 5, 0, 4, 2], seed=1900 + k, skin=k, panel=20 + k, fps=FPS, hovers=2)
        frames = [Frame(index, *parts) for index, parts in enumerate(scene.frames())]
        camera, true_map = Camera(*scene.size, *scene.camera), panel_map(20 + k)
        for case, surface in ("true map", true_map), ("stitched map", stitch_map(frames)):
            rows.append(
                {"case": case} | score_registration(scene, frames, camera, surface, true_map)
            )
    worst, ms = pl.col("worst_percent").max(), pl.col("ms").mean()
    cases = pl.DataFrame(rows).group_by("case", maintain_order=True)
    print(
        cases.agg(pl.exclude("worst_percent", "ms").sum(), worst, ms).write_csv(float_precision=2)
    )


def graffiti(folder: Path) -> None:
    """The mean corner error against the published homography, in each direction."""
    storage = cv2.FileStorage(str(folder / "H1to3p.xml"), cv2.FILE_STORAGE_READ)
    true = storage.getNode("H13").mat()
    for name, flag in ("colour", cv2.IMREAD_COLOR), ("grey", cv2.IMREAD_GRAYSCALE):
        one, three = (cv2.imread(str(folder / f"graf{n}.png"), flag) for n in (1, 3))
        corners = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * one.shape[1::-1]
        pairs = (register(one, three), true), (register(three, one), np.linalg.inv(true))
        there, back = (
            np.linalg.norm(project(ours, corners) - project(theirs, corners), axis=1).mean()
            for ours, theirs in pairs
        )
        print(f"Graffiti in {name}: {there:.1f} px from view 1 to 3, {back:.1f} px back")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graffiti", type=Path, metavar="FOLDER")
    cv2.setNumThreads(1)
    if folder := parser.parse_args().graffiti:
        graffiti(folder)
    simulated()
