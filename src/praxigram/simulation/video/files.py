"""Save a simulated recording as the folder that ``praxigram capture`` reads."""

from pathlib import Path
from typing import Literal

import av
import cv2
import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.simulation.video.scene import Scene

_DEPTH_UNIT = 0.001


def write_recording(
    scene: Scene,
    folder: str | Path,
    *,
    depth: bool = True,
    gaze: Literal["glasses"] | None = None,
) -> Path:
    """Render a scene into a new or empty folder, frame by frame, and return the folder.

    It holds ``video.mp4`` and ``camera.toml``; with `depth`, 16-bit PNGs in ``depth/``; and with
    ``gaze="glasses"``, ``gaze.csv`` in pixels of the video.
    """
    folder = Path(folder)
    if gaze not in (None, "glasses"):
        raise InputError(f"Cannot simulate gaze from {gaze!r}. Choose 'glasses' or None.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Choose a new or empty folder for the recording.")
    (folder / "depth" if depth else folder).mkdir(parents=True, exist_ok=True)
    settings = {"simulated": "true", **scene.camera._asdict()}
    settings |= {"depth_unit": _DEPTH_UNIT} if depth else {}
    lines = [f"{name} = {value}\n" for name, value in settings.items()]
    (folder / "camera.toml").write_text("".join(lines), encoding="utf-8")
    if gaze:
        _gaze_in_frames(scene).write_csv(folder / "gaze.csv", float_precision=4)
    _write_frames(scene, folder, depth=depth)
    return folder


def _write_frames(scene: Scene, folder: Path, *, depth: bool) -> None:
    with av.open(str(folder / "video.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", rate=scene.fps, options={"qmin": "2", "qmax": "3"})
        stream.width, stream.height = scene.size
        # The encoder's output depends on its number of threads.
        stream.codec_context.thread_count = 1
        for index, (_, colour, metres) in enumerate(scene.frames()):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(colour, format="bgr24")))
            if depth:
                _, png = cv2.imencode(".png", np.rint(metres / _DEPTH_UNIT).astype(np.uint16))
                (folder / "depth" / f"{index:06d}.png").write_bytes(png.tobytes())
        container.mux(stream.encode())


def _gaze_in_frames(scene: Scene) -> pl.DataFrame:
    frames = scene.truth.frames
    on_map = np.column_stack([frames["gaze_x"], frames["gaze_y"], np.ones(frames.height)])
    x, y, w = np.linalg.solve(scene.truth.homographies, on_map[..., None])[..., 0].T
    return pl.DataFrame({"time": frames["time"], "gaze_x": x / w, "gaze_y": y / w})
