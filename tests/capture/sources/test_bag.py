import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxigram.errors import InputError
from tests.capture.sources.made import only, seen

rs = pytest.importorskip(
    "pyrealsense2", reason="pyrealsense2 cannot be imported here", exc_type=ImportError
)


@pytest.fixture
def real(data):
    return data / "video" / "realsense" / "single_depth_color_640x480.bag"


def add_stream(device, name, kind, layout, bytes_per_pixel, focal):
    lens, stream = rs.intrinsics(), rs.video_stream()
    lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = 64, 48, focal, focal, 32, 24
    stream.type, stream.fmt, stream.bpp, stream.uid = kind, layout, bytes_per_pixel, int(kind)
    stream.width, stream.height, stream.fps, stream.intrinsics = 64, 48, 30, lens
    sensor = device.add_sensor(name)
    return sensor, sensor.add_video_stream(stream)


def send(sensor, profile, pixels, number):
    frame = rs.software_video_frame()
    frame.pixels, frame.stride, frame.bpp = pixels, pixels.strides[0], pixels.strides[1]
    frame.timestamp, frame.domain = 5000 + number * 1000 / 30, rs.timestamp_domain.hardware_clock
    frame.frame_number, frame.depth_units = number + 1, 0.0005
    frame.profile = profile.as_video_stream_profile()
    sensor.on_video_frame(frame)


def write_recording(path, with_colour, with_depth):
    """A simulated camera whose depth sensor sees twice as wide as its colour sensor."""
    device = rs.software_device()
    depth = add_stream(device, "Depth", rs.stream.depth, rs.format.z16, 2, 30)
    colour = add_stream(device, "Color", rs.stream.color, rs.format.rgb8, 3, 60)
    depth[0].add_read_only_option(rs.option.depth_units, 0.0005)
    same_place = rs.extrinsics()
    same_place.rotation, same_place.translation = [1, 0, 0, 0, 1, 0, 0, 0, 1], [0, 0, 0]
    depth[1].register_extrinsics_to(colour[1], same_place)
    recorder = rs.recorder(str(path), device)
    for sensor, profile in (depth, colour):
        sensor.open(profile)
        sensor.start(lambda frame: None)
    for number in sorted({*with_colour, *with_depth}):
        counts = np.full((48, 64), 1000 + number, np.uint16)
        counts[:, 40:] = 4000
        if number in with_depth:
            send(*depth, counts, number)
        if number in with_colour:
            send(*colour, np.full((48, 64, 3), (255, 4 * number, 0), np.uint8), number)
        time.sleep(0.01)  # The recorder writes on a thread of its own.
    time.sleep(0.3)
    for sensor, _ in (depth, colour):
        sensor.stop()
        sensor.close()
    del recorder
    return path


def test_the_real_file_is_read(real):
    recording = only(real)
    camera = recording.camera
    assert (camera.width, camera.height) == (640, 480)
    assert (camera.fx, camera.cx) == pytest.approx((613.204, 319.939), abs=0.001)
    (frame,) = pickle.loads(pickle.dumps(recording)).frames()
    assert (frame.time, frame.colour.shape, frame.depth.shape) == (0, (480, 640, 3), (480, 640))
    assert 0.5 < np.median(frame.depth[frame.depth > 0]) < 4  # an office corner


def test_gaps_in_either_stream_lose_nothing_else(tmp_path):
    colour, depth = set(range(16)) - {4, 5}, set(range(16)) - {9, 10, 11}
    recording = only(write_recording(tmp_path / "r.db3", colour, depth))
    stream = recording.frames()
    first = next(stream)
    stream.close()
    assert first.colour[0, 0].tolist() == [0, 0, 255]
    # The edge, 8 pixels from the depth image's centre, is 16 from the colour image's.
    assert first.depth[24, [45, 50]] == pytest.approx([0.5, 2])
    assert seen(recording) == [(n, n, n if n in depth else None) for n in sorted(colour)]
    assert "No depth for 3 frames" in recording.problems[0]
    assert "2 frames dropped" in recording.problems[1]


def test_a_long_gap_in_either_stream_does_not_end_the_recording(tmp_path):
    colour, depth = {*range(3), *range(43, 54)}, {*range(46), 52, 53}
    recording = only(write_recording(tmp_path / "c.db3", colour, depth))
    assert seen(recording) == [(n, n, n if n in depth else None) for n in sorted(colour)]
    recording = only(write_recording(tmp_path / "d.db3", depth, colour))
    assert seen(recording) == [(n, n, n if n in colour else None) for n in sorted(depth)]


def test_a_stream_that_never_starts_does_not_hang(tmp_path):
    recording = only(write_recording(tmp_path / "r.db3", range(4), []))
    assert seen(recording) == [(n, n, None) for n in range(4)]
    assert "no depth" in recording.problems[-1]


def test_a_stream_that_dies_is_reported_and_does_not_hang(tmp_path):
    recording = only(write_recording(tmp_path / "r.db3", range(4), range(130)))
    assert seen(recording) == [(n, n, n) for n in range(4)]
    assert "frames for only 0.10 s of" in recording.problems[-1]


def test_playback_has_stopped_before_it_is_freed(tmp_path):
    """librealsense crashes if a playback is freed while its thread still reads the file."""
    from praxigram.capture.sources.bag import _playing, _resume

    path = write_recording(tmp_path / "r.db3", range(4), range(30))

    def left_early(_):
        with _playing(path, rs.stream.depth, _resume) as (pipeline, playback, _):
            pipeline.try_wait_for_frames(100)
        return playback.current_status()

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(left_early, range(36))) == {rs.playback_status.stopped}


@pytest.mark.parametrize("keep", [0, 100, 500_000])
def test_a_truncated_file_gets_a_message(real, tmp_path, keep):
    (tmp_path / "cut.bag").write_bytes(real.read_bytes()[:keep])
    with pytest.raises(InputError, match=r"cut\.bag is damaged"):
        seen(only(tmp_path))


@pytest.mark.parametrize("same_clock", [True, False])
@given(st.sets(st.integers(0, 40), min_size=1), st.sets(st.integers(0, 40)), st.integers(-7, 7))
def test_each_colour_frame_gets_the_depth_of_its_own_moment(same_clock, colours, depths, lag):
    from praxigram.capture.sources.bag import _paired

    def frames(numbers, lag, clock):
        for number in sorted(numbers):
            yield SimpleNamespace(
                number=number,
                timestamp=number * 40 + lag + clock * 1e6,
                frame_timestamp_domain=clock,
                profile=SimpleNamespace(fps=lambda: 25),
                supports_frame_metadata=lambda _: True,
                get_frame_metadata=lambda _, number=number: number * 40 + lag,
            )

    pairs = _paired(frames(colours, 0, 0), frames(depths, lag, 0 if same_clock else 1))
    found = {colour.number: depth and depth.number for colour, depth in pairs}
    assert found == {number: number if number in depths else None for number in colours}
