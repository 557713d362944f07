"""A recording with what was found drawn on it, for checking by eye."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import polars as pl

from praxigram.capture.frames import Image
from praxigram.capture.hand.anatomy import BONES
from praxigram.capture.pipeline.files import image_key, kept, key_of
from praxigram.capture.pipeline.following import Followed, Run, read_ahead
from praxigram.capture.sources import Recording
from praxigram.errors import ClusterError
from praxigram.numerics.arrays import Floats
from praxigram.numerics.parallel import parallel_each
from praxigram.numerics.progress import step

# Blue, green, red, from Okabe and Ito's palette for colour-blind readers.
_SEEN, _CARRIED = (233, 180, 86), (167, 121, 204)
_TOUCH, _HOTSPOT = (0, 94, 213), (66, 228, 240)
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_ROUNDING = 1e-4
_TICK = Fraction(1, 1000)


def make_overlays(
    runs: Sequence[Run],
    touches: pl.DataFrame,
    hotspots: pl.DataFrame,
    image: Image,
    folder: Path,
    jobs: int | None,
) -> dict[str, Path]:
    """Each run's video in `folder`, drawn unless it is there, by the name to save it under."""
    shown = image_key(image), hotspots.select("hotspot", "x", "y").rows()
    steps_of = touches.filter("kept").select("run", "hand", "start", "end")
    runs = [(r, replace(found, touches=steps_of.filter(run=r.name))) for r, found in runs]
    paths = [
        folder / f"{key_of(r.files, shown, found.touches.rows(), _digest(found))}.mp4"
        for r, found in runs
    ]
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


def _digest(followed: Followed) -> str:
    drawn_from = followed.hands["tip"], followed.frames["homography"]
    return hashlib.sha256(b"".join(each.to_numpy().tobytes() for each in drawn_from)).hexdigest()


def write_overlay(
    path: Path, recording: Recording, followed: Followed, hotspots: pl.DataFrame
) -> None:
    """Write an MP4 that shows the hands, their fingertips, the touches and the hotspots."""
    homographies = followed.frames["homography"].to_numpy()
    edges = np.searchsorted(followed.hands["frame"], np.arange(len(homographies) + 1))
    starts, ends = followed.touches.select("start", "end").to_numpy().T
    sides, seen = followed.touches["hand"].to_numpy(), read_ahead(recording.frames())
    with av.open(str(path), "w", format="mp4") as video, closing(seen):
        stream = video.add_stream("mpeg4", options={"qmin": "4", "qmax": "4"})
        assert isinstance(stream, av.VideoStream)
        # The codec needs even sides.
        stream.width, stream.height = (
            side + side % 2 for side in (recording.camera.width, recording.camera.height)
        )
        stream.codec_context.time_base = _TICK
        tick = -1
        for index, (homography, frame) in enumerate(zip(homographies, seen, strict=False)):
            touching = set(
                sides[(starts <= frame.time + _ROUNDING) & (frame.time <= ends + _ROUNDING)]
            )
            hands = followed.hands[int(edges[index]) : int(edges[index + 1])]
            image = drawn(frame.colour, hands, homography, hotspots, touching=touching)
            picture = av.VideoFrame.from_ndarray(image, format="bgr24")
            tick = max(tick + 1, round(frame.time / _TICK))
            picture.pts, picture.time_base = tick, _TICK
            video.mux(stream.encode(picture))
            step()
        video.mux(stream.encode())


def drawn(
    colour: Image,
    hands: pl.DataFrame,
    homography: Floats,
    hotspots: pl.DataFrame,
    *,
    touching: set[str],
) -> Image:
    """One frame of the overlay. `homography` is NaN if the frame is not on the map."""
    image = colour.copy()
    radius = max(4, image.shape[1] // 70)
    for side, landmarks, tip, seen in hands.select("hand", "landmarks", "tip", "seen").rows():
        if np.isfinite(landmarks).all():
            bones = list(np.round(landmarks).astype(np.int32)[BONES])
            cv2.polylines(image, bones, False, _SEEN if seen else _CARRIED, max(1, radius // 4))
        if np.isfinite(tip).all():
            x, y = round(tip[0]), round(tip[1])
            cv2.circle(image, (x, y), radius, _BLACK, 4)
            cv2.circle(image, (x, y), radius, *((_TOUCH, -1) if side in touching else (_WHITE, 2)))
            _write(
                image,
                {"left": "L", "right": "R"}.get(side, ""),
                (x + radius, y + 3 * radius),
                _WHITE,
            )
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
