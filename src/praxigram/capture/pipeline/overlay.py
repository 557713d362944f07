"""A recording with what was found drawn on it, for checking by eye."""

import re
from collections.abc import Sequence
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import polars as pl

from praxigram.capture.frames import Image
from praxigram.capture.hand import Hand
from praxigram.capture.pipeline.following import (
    Followed,
    Run,
    frames_with_hands,
    image_key,
    kept,
    key_of,
    read_ahead,
)
from praxigram.capture.sources import Recording
from praxigram.errors import ClusterError
from praxigram.numerics.arrays import Floats
from praxigram.numerics.parallel import parallel_each
from praxigram.numerics.progress import step

# Blue, green, red, from Okabe and Ito's palette for colour-blind readers.
_MASK, _TOUCH, _HOTSPOT = (233, 180, 86), (0, 94, 213), (66, 228, 240)
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_TICK = Fraction(1, 1000)


def make_overlays(
    runs: Sequence[Run], hotspots: pl.DataFrame, image: Image, folder: Path, jobs: int | None
) -> dict[str, Path]:
    """Each run's video in `folder`, drawn unless it is there, by the name to save it under."""
    shown = image_key(image), hotspots.select("hotspot", "x", "y").rows()
    paths = [folder / f"{key_of(recording.files, shown)}.mp4" for recording, _ in runs]
    wanted = [(p.absolute(), *run) for p, run in zip(paths, runs, strict=True) if not p.is_file()]

    def draw(item: tuple[Path, Recording, Followed]) -> None:
        # A video can be too large to send back, so its worker writes it.
        if item[0].parent.is_dir():
            kept(item[0], lambda draft: write_overlay(draft, *item[1:], hotspots))

    def require(place: int, _: None) -> None:
        if not wanted[place][0].is_file():
            raise ClusterError(
                f"The workers do not share the folder {folder}, where they write the overlays. "
                "Give an output folder on a shared drive, or leave out --scheduler."
            )

    steps = sum(followed.frames.height for *_, followed in wanted)
    parallel_each(draw, wanted, require, jobs=jobs, label="Drawing overlays", steps=steps)
    for outdated in set(folder.glob(f"{'[0-9a-f]' * 32}.mp4")) - set(paths):
        outdated.unlink()
    # The number keeps apart names that differ only in what a file's name cannot hold.
    stems = (re.sub(r"\W+", "-", recording.name)[:40] for recording, _ in runs)
    numbered = enumerate(zip(stems, paths, strict=True), 1)
    return {f"overlays/{number}-{stem}.mp4": path for number, (stem, path) in numbered}


def write_overlay(
    path: Path, recording: Recording, followed: Followed, hotspots: pl.DataFrame
) -> None:
    """Write an MP4 that shows the hand, its fingertip, the touches and the hotspots.

    The hand is found afresh, since keeping its masks would take memory for every frame.
    """
    homographies = followed.frames["homography"].to_numpy()
    starts, ends = followed.touches.select("start", "end").to_numpy().T
    seen = read_ahead(frames_with_hands(recording, ahead=False))
    with av.open(str(path), "w", format="mp4") as video, closing(seen):
        stream = video.add_stream("mpeg4", options={"qmin": "4", "qmax": "4"})
        assert isinstance(stream, av.VideoStream)
        # The codec needs even sides.
        stream.width, stream.height = (
            side + side % 2 for side in (recording.camera.width, recording.camera.height)
        )
        stream.codec_context.time_base = _TICK
        tick = -1
        for (frame, hand), homography in zip(seen, homographies, strict=False):
            touching = bool(((starts <= frame.time) & (frame.time <= ends)).any())
            image = drawn(frame.colour, hand, homography, hotspots, touching=touching)
            picture = av.VideoFrame.from_ndarray(image, format="bgr24")
            tick = max(tick + 1, round(frame.time / _TICK))
            picture.pts, picture.time_base = tick, _TICK
            video.mux(stream.encode(picture))
            step()
        video.mux(stream.encode())


def drawn(
    colour: Image, hand: Hand | None, homography: Floats, hotspots: pl.DataFrame, *, touching: bool
) -> Image:
    """One frame of the overlay. `homography` is NaN if the frame is not on the map."""
    image = colour.copy()
    radius = max(4, image.shape[1] // 70)
    if hand:
        inside = hand.mask > 0
        image[inside] = image[inside] // 2 + np.array(_MASK, np.uint8) // 2
        tip = round(hand.tip[0]), round(hand.tip[1])
        cv2.circle(image, tip, radius, _TOUCH if touching else _WHITE, -1 if touching else 2)
    if np.isnan(homography).any():
        _write(image, "not on the map", (radius, 4 * radius), _WHITE)
        return image
    to_frame = np.linalg.inv(homography)
    for number, x, y in hotspots.select("hotspot", "x", "y").rows():
        u, v, w = to_frame @ (x, y, 1)
        if w and 0 <= u / w < image.shape[1] and 0 <= v / w < image.shape[0]:
            left, top = round(u / w), round(v / w)
            cv2.circle(image, (left, top), 2 * radius, _HOTSPOT, 2, cv2.LINE_AA)
            _write(image, str(number), (left + 2 * radius, top - radius), _HOTSPOT)
    if touching:
        _write(image, "touch", (radius, 4 * radius), _WHITE)
    return image


def _write(image: Image, text: str, place: tuple[int, int], colour: tuple[int, int, int]) -> None:
    scale = max(0.5, image.shape[1] / 900)
    for shift, ink in ((2, _BLACK), (0, colour)):
        corner = place[0] + shift, place[1] + shift
        cv2.putText(image, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, ink, 2, cv2.LINE_AA)
