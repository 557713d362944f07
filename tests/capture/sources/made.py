"""Small recordings in which every frame shows its own number."""

import av
import cv2
import numpy as np

from praxigram.capture.sources import find_recordings

CAMERA = "fx = 70\nfy = 71\ncx = 31\ncy = 23\ndepth_unit = 0.0005\n"


def write_video(
    path,
    numbers=range(12),
    *,
    codec="mpeg4",
    size=(64, 48),
    rotation=0,
    options=None,
    mirror=False,
    sound=0,
):
    """Frame n is shown at n / 30 s, is grey 4n, and has a red corner at its top left.

    `sound` is the seconds of silence that go with it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", options=options) as container:
        stream = container.add_stream(codec, rate=30, options={"qmax": "2", "bf": "2"})
        stream.width, stream.height = size
        if codec == "png":
            stream.pix_fmt = "rgb24"
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        if sound:
            audio = container.add_stream("pcm_u8", rate=1000, layout="mono")
            for start in range(0, 1000 * sound, 100):
                silence = av.AudioFrame.from_ndarray(np.zeros((1, 100), np.uint8), "u8", "mono")
                silence.pts, silence.sample_rate = start, 1000
                container.mux(audio.encode(silence))
        for number in numbers:
            picture = np.full((size[1], size[0], 3), 4 * number, np.uint8)
            picture[:16, :16] = (0, 0, 255)
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_depth(folder, shown):
    """The image with each key as its number holds 1000 plus its value."""
    (folder / "depth").mkdir(parents=True, exist_ok=True)
    (folder / "camera.toml").write_text(CAMERA)
    for number, value in shown.items():
        image = np.full((48, 64), 1000 + value, np.uint16)
        image[0, :2] = 0, 65535
        cv2.imwrite(str(folder / "depth" / f"d435_{number}.png"), image)


def only(path):
    (recording,) = find_recordings(path)
    return recording


def seen(recording):
    """Each frame's number by its time, by its colour and by its depth."""
    return [
        (
            round(frame.time * 30),
            round(frame.colour[32:, 32:, 1].mean() / 4 + 0.2),
            None if frame.depth is None else round(frame.depth[24, 32] / 0.0005) - 1000,
        )
        for frame in recording.frames()
    ]
