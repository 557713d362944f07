"""Run capture on real clips, and draw evenly spaced overlay frames on sheets, to be judged by eye.

It prints how often hands were found, and each touch. Whether a fingertip lies on a hand is for
whoever looks at the sheets to say. By default it takes the clips in ../shared/data.
Run: python benchmarks/capture_real.py FOLDER [VIDEO ...]
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from praxigram.capture import capture_study
from praxigram.capture.sources import find_recordings

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "video"
FRAMES, ROWS, COLUMNS, WIDTH = 40, 5, 4, 480


def draw_sheets(overlay: Path, count: int, stem: Path) -> None:
    """Write the frames on as many sheets as they fill."""
    chosen = set(np.linspace(0, count - 1, FRAMES).round())
    tiles = []
    for frame in find_recordings(overlay)[0].frames():
        if frame.index in chosen:
            height = WIDTH * frame.colour.shape[0] // frame.colour.shape[1]
            tiles.append(cv2.resize(frame.colour, (WIDTH, height), interpolation=cv2.INTER_AREA))
    tiles += [np.zeros_like(tiles[0])] * (FRAMES - len(tiles))
    for number, sheet in enumerate(np.reshape(tiles, (-1, ROWS, COLUMNS, *tiles[0].shape)), 1):
        cv2.imwrite(f"{stem}-{number}.png", np.vstack([np.hstack(row) for row in sheet]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the sheets go")
    parser.add_argument("videos", type=Path, nargs="*", default=sorted(DATA.glob("hand*/*.mp4")))
    options = parser.parse_args()
    for video in options.videos:
        result = capture_study(video, overlay=True, work=options.folder / video.stem)
        print(result.recordings.drop("problems").write_csv(float_precision=2), end="")
        print(result.study.table("steps")["hand", "start", "end", "confidence"].write_csv())
        [overlay] = result.overlays.values()
        draw_sheets(overlay, result.recordings["frames"][0], options.folder / video.stem)
