import pickle
import sys
import zlib
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from praxigram.capture.frames import Camera
from praxigram.errors import InputError
from tests.capture.sources.made import CAMERA, only, seen, write_depth, write_video

GAPPY = [0, 1, 2, 3, 7, 8, 9, 10, 11, 12]


def test_the_real_hand_clip_is_read_with_an_assumed_view(data):
    recording = only(data / "video" / "hand_clip" / "pick_and_place.mp4")
    times, depths = zip(*((frame.time, frame.depth) for frame in recording.frames()), strict=True)
    assert times == pytest.approx(np.arange(149) / 30)
    camera = recording.camera
    assert (camera.width, camera.height) == (852, 480)
    assert np.degrees(2 * np.arctan(426 / camera.fx)) == pytest.approx(70)
    assert (recording.length, set(depths), recording.problems) == (149, {None}, [])


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "mov", "mts"])
def test_frames_keep_their_depth_after_pickling_and_on_a_second_reading(tmp_path, suffix):
    write_video(tmp_path / f"v.{suffix}")
    write_depth(tmp_path, {n: n for n in range(12)})
    recording = only(tmp_path)
    stream = recording.frames()
    first = next(stream)
    copy = pickle.loads(pickle.dumps(recording))
    assert seen(copy) == seen(copy) == [(n, n, n) for n in range(12)]
    assert first.colour[4, 4].argmax() == 2
    assert first.depth.dtype == np.float32
    assert first.depth[0, :3] == pytest.approx([0, 0, 0.5])
    assert copy.camera == Camera(64, 48, 70, 71, 31, 23)
    assert (copy.length, copy.problems, len(copy.files)) == (12, [], 14)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize(
    "shown",
    [dict(enumerate(GAPPY)), dict(enumerate(GAPPY, 1)), {n: n for n in range(13)}],
    ids=["by frame", "from one", "by clock"],
)
def test_dropped_frames_leave_a_gap_in_time(tmp_path, suffix, shown):
    write_video(tmp_path / f"v.{suffix}", GAPPY)
    write_depth(tmp_path, shown)
    recording = only(tmp_path)
    assert seen(recording) == seen(recording) == [(n, n, n) for n in GAPPY]
    (problem,) = recording.problems
    assert "3 frames dropped, the first after 0.10 s" in problem


def test_depth_that_cannot_be_paired_after_a_gap_is_not_guessed(tmp_path):
    write_video(tmp_path / "v.mp4", GAPPY)
    write_depth(tmp_path, {n: n for n in range(20)})
    recording = only(tmp_path)
    assert seen(recording) == [(n, n, n if n < 4 else None) for n in GAPPY]
    assert "No depth for 6 frames, from frame 4" in recording.problems[0]


@pytest.mark.parametrize("codec", ["mpeg4", "png"])
@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_rotation_is_undone(tmp_path, rotation, codec):
    recording = only(write_video(tmp_path / "v.mov", [0], rotation=rotation, codec=codec))
    (frame,) = recording.frames()
    corner = {90: (-4, 4), 180: (-4, -4), -90: (4, -4)}[rotation]  # positive is anticlockwise
    assert frame.colour[corner][2] > 200
    assert frame.colour.shape[:2] == ((48, 64) if rotation == 180 else (64, 48))
    assert frame.colour.shape[:2] == (recording.camera.height, recording.camera.width)


@pytest.mark.parametrize(
    ("rotation", "corner"), [(0, (4, -4)), (90, (-4, -4)), (180, (-4, 4)), (-90, (4, 4))]
)
def test_a_picture_is_mirrored_after_it_is_turned(tmp_path, rotation, corner):
    (frame,) = only(write_video(tmp_path / "v.mp4", [0], rotation=rotation, mirror=True)).frames()
    assert frame.colour[corner][2] > 200


def test_frames_with_a_colour_profile_are_read(tmp_path):
    png = cv2.imencode(".png", np.zeros((48, 64, 3), np.uint8))[1].tobytes()
    profile = b"iCCPname\0\0" + zlib.compress(bytes(200))
    chunk = (len(profile) - 4).to_bytes(4) + profile + zlib.crc32(profile).to_bytes(4)
    with av.open(str(tmp_path / "v.mov"), "w") as container:
        stream = container.add_stream("png", rate=30, width=64, height=48, pix_fmt="rgb24")
        for number in range(5):
            packet = av.Packet(png[:33] + chunk + png[33:])
            packet.stream, packet.time_base = stream, Fraction(1, 30)
            packet.pts = packet.dts = number
            container.mux(packet)
    assert len(seen(only(tmp_path))) == 5


def test_longer_sound_is_no_sign_of_a_cut(tmp_path):
    path = write_video(tmp_path / "v.mkv", range(60), sound=3)
    recording = only(path)
    assert (len(seen(recording)), recording.problems) == (60, [])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    recording = only(path)
    assert len(seen(recording)) < 60
    assert "cut short" in recording.problems[0]


def test_frames_that_share_one_timestamp_of_an_mpeg_file_are_all_read(tmp_path):
    path = write_video(tmp_path / "v.mpg", range(60), codec="h264")
    with av.open(str(path)) as container:
        assert sum(packet.pts is None for packet in container.demux()) > 30
    recording = only(path)
    assert (seen(recording), recording.problems) == ([(n, n, None) for n in range(60)], [])


@pytest.mark.parametrize(
    ("suffix", "options"), [("mp4", {"movflags": "faststart"}), ("mkv", None), ("avi", None)]
)
def test_a_truncated_video_gives_its_start(tmp_path, suffix, options):
    path = write_video(tmp_path / f"v.{suffix}", range(60), options=options)
    with av.open(str(path)) as container:
        cut = [packet.pos for packet in container.demux()][31]
    path.write_bytes(path.read_bytes()[: cut + 3])
    recording = only(path)
    assert seen(recording)[:28] == [(n, n, None) for n in range(28)]
    assert "cut short" in recording.problems[0]


def test_depth_stays_paired_in_a_truncated_video_with_gaps(tmp_path):
    numbers = [*GAPPY, *range(13, 40)]
    path = write_video(tmp_path / "v.mov", numbers, codec="png", options={"movflags": "faststart"})
    write_depth(tmp_path, dict(enumerate(numbers, 1)))
    path.write_bytes(b"\x89PNG".join(path.read_bytes().split(b"\x89PNG")[:11]))
    assert seen(only(tmp_path)) == [(n, n, n) for n in GAPPY]


def test_a_damaged_frame_does_not_shift_the_depth(tmp_path):
    path = write_video(tmp_path / "v.mov", codec="png")
    write_depth(tmp_path, {n: n for n in range(12)})
    parts = path.read_bytes().split(b"\x89PNG")
    path.write_bytes(b"\x89PNG".join(parts[:5]) + b"oops" + b"\x89PNG".join(parts[5:]))
    recording = only(tmp_path)
    assert seen(recording) == [(n, n, n) for n in range(12) if n != 4]
    assert "1 frame of 12 left out as damaged" in recording.problems[0]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_random_damage_gives_rising_times_or_a_message(tmp_path, suffix):
    path = write_video(tmp_path / f"v.{suffix}", range(30))
    whole, rng, read = np.fromfile(path, np.uint8), np.random.default_rng(0), 0
    for _ in range(20):
        damaged = whole.copy()
        damaged[rng.integers(len(whole), size=8)] = rng.integers(256, size=8)
        damaged.tofile(path)
        try:
            times = [frame.time for frame in only(path).frames()]
        except InputError:
            continue
        read += 1
        assert (np.diff(times) > 0).all()
    assert read


@pytest.mark.parametrize("keep", [0, 0.5])
def test_an_mp4_without_its_index_is_refused(tmp_path, keep):
    path = write_video(tmp_path / "v.mp4")
    path.write_bytes(path.read_bytes()[: int(keep * path.stat().st_size / 2)])
    with pytest.raises(InputError, match=r"v\.mp4 is damaged"):
        seen(only(path))


def test_a_playlist_is_not_followed_and_a_name_is_no_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "real.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    with av.open("list.mp4") as unguarded:
        assert next(unguarded.decode(video=0)).width == 64
    with pytest.raises(InputError, match="is not an MP4"):
        seen(only("list.mp4"))
    write_video(tmp_path / "concat:real.mp4", range(3))
    assert len(seen(only("concat:real.mp4"))) == 3


@pytest.mark.parametrize("size", [(16, 16), (8200, 32)])
def test_frames_past_the_limits_are_refused(tmp_path, size):
    with pytest.raises(InputError, match="32 to 8,192"):
        seen(only(write_video(tmp_path / "v.mov", [0], codec="png", size=size)))


def test_bad_depth_images_cost_only_their_own_frames(tmp_path):
    write_video(tmp_path / "v.mp4", range(7))
    write_depth(tmp_path, {n: n for n in (0, 4, 6)})
    folder = tmp_path / "depth"
    cv2.imwrite(str(folder / "2.png"), np.ones((24, 32), np.uint16))
    cv2.imwrite(str(folder / "3.png"), np.ones((48, 64), np.uint8))
    (folder / "5.png").write_bytes((folder / "d435_0.png").read_bytes()[:60])
    recording = only(tmp_path)
    assert [depth for *_, depth in seen(recording)] == [0, None, None, None, 4, None, 6]
    causes = ["missing", "not 64 × 48", "not 16-bit", "damaged"]
    assert all(c in problem for c, problem in zip(causes, recording.problems, strict=True))


def test_with_no_sound_depth_it_is_plain_video(tmp_path):
    write_video(tmp_path / "v.mp4", range(3))
    write_depth(tmp_path, {})
    for cause in ("no PNG images", "not 16-bit"):
        recording = only(tmp_path)
        assert [frame.depth for frame in recording.frames()] == [None] * 3
        assert cause in recording.problems[0]
        cv2.imwrite(str(tmp_path / "depth" / "0.png"), np.ones((48, 64), np.uint8))


def test_the_camera_file_describes_the_run(tmp_path):
    write_video(tmp_path / "v.mp4", [0])
    text = 'Operator = "Zoë"\r\ntask = 7\r\ntrial = 2\r\nsimulated = true\r\n'
    (tmp_path / "Camera.toml").write_text(text, encoding="utf-8-sig")
    found = only(tmp_path)
    stated = found.settings
    assert (stated.operator, stated.task, stated.trial, stated.simulated) == ("Zoë", "7", 2, True)
    assert np.degrees(2 * np.arctan(32 / found.camera.fx)) == pytest.approx(70)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fx = 70,5", "not valid TOML.*line 1"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("gaze_ofset = 1", "no key 'gaze_ofset'.*gaze_offset"),
        ("fx = -1\nfy = nan", "fx cannot be used.*fy cannot be used"),
        ("cx = 30", "fx is missing"),
        ("fx = 70", "depth_unit = 0.001"),
        ("depth_unit = 1000", "in metres"),
        (CAMERA.replace("31", "960"), "do not fit v.mp4, which is 64 × 48"),
        (CAMERA.replace("70", "1.9"), "do not fit"),
        ("calibration = [[1, 2]]", r"\[\[gaze_x"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_camera_file_gets_a_message(tmp_path, text, message):
    write_video(tmp_path / "v.mp4", [0])
    write_depth(tmp_path, {0: 0})
    (tmp_path / "camera.toml").write_text(text)
    recording = only(tmp_path)
    with pytest.raises(InputError, match=message):
        _ = recording.camera, next(recording.frames())


@pytest.mark.parametrize(
    ("name", "library", "module", "extra"),
    [("v.mp4", "av", "video", "video"), ("v.bag", "pyrealsense2", "bag", "realsense")],
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, library, module, extra):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"praxigram.capture.sources.{module}", raising=False)
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=rf'pip install "praxigram\[{extra}\]"'):
        seen(only(tmp_path))
