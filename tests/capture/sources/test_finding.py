import json

import pytest

from praxigram.capture.sources import find_recordings, other_files
from praxigram.errors import InputError


def lay_out(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def names(paths):
    return [recording.name for recording in find_recordings(paths)]


def test_names_come_from_places_and_stay_when_recordings_are_added(tmp_path):
    lay_out(tmp_path, "p1/t1/video.mp4", "p1/t1/camera.toml", "loose.MOV")
    assert names(tmp_path) == ["loose", "p1-t1"]
    lay_out(tmp_path, "p2/t1/video.mp4", "bags/a.bag", "bags/b.bag", "more.mp4")
    assert names(tmp_path) == ["bags-a", "bags-b", "loose", "more", "p1-t1", "p2-t1"]
    assert names(tmp_path / "p1/t1/video.mp4") == names(tmp_path / "p1/t1") == ["t1"]


def test_namesakes_are_parted_whatever_the_order(tmp_path):
    files = ["a/v.mp4", "b/v.mp4", "b/v.avi", "b/v-2.avi"]
    lay_out(tmp_path, *files)
    paths = [tmp_path / name for name in files]
    forward, backward = (
        {found.name: found.path for found in find_recordings(order)}
        for order in (paths + paths, paths[::-1])
    )
    assert forward == backward
    assert list(forward) == ["a-v", "b-v", "b-v-2", "v-2"]


def test_other_files_are_listed(tmp_path):
    own = ["r/world.mp4", "r/camera.toml", "r/depth/0.png", "r/gaze.csv"]
    others = ["notes.txt", "r/eye0.mp4", "r/exports/000/world.mp4"]
    lay_out(tmp_path, *own, *others, "r/._world.mp4")
    (recording,) = find_recordings(tmp_path)
    assert set(recording.files) == {tmp_path / name for name in own}
    assert other_files(tmp_path, [recording]) == others


@pytest.mark.parametrize(
    ("scene", "others"),
    [
        ("Neon Scene Camera v1 ps1", ["Neon Sensor Module v1 ps1", "neon_player/world"]),
        ("PI world v1 ps1", ["PI left v1 ps1", "PI right v1 ps1"]),
        ("scenevideo", ["eyevideo"]),
    ],
)
def test_videos_of_the_eyes_are_no_recordings(tmp_path, scene, others):
    lay_out(tmp_path, *(f"r/{name}.mp4" for name in (scene, *others)))
    assert [recording.path.stem for recording in find_recordings(tmp_path)] == [scene]


@pytest.mark.parametrize("output", ["", "results/"])
def test_own_results_are_no_recordings(tmp_path, output):
    made = ["overlay.mp4", "overlays/v.mp4"]
    lay_out(tmp_path, "v.mp4", "depth/0.png", *(output + name for name in made))
    (tmp_path / output / "results.json").write_text(json.dumps({"praxigram": "1", "files": made}))
    (tmp_path / output / "signals.csv").write_text("run,time,gaze_x,gaze_y,hand_x\na,0,1,1,1\n")
    for given in (tmp_path, tmp_path / "v.mp4"):
        (recording,) = find_recordings(given)
        assert recording.files == (tmp_path / "v.mp4", tmp_path / "depth/0.png")


def test_several_videos_share_a_camera_file_but_not_depth_or_gaze(tmp_path):
    lay_out(tmp_path, "a.mp4", "b.mp4", "camera.toml", "gaze.csv", "depth/0.png")
    first, _ = find_recordings(tmp_path)
    assert first.files == (tmp_path / "a.mp4", tmp_path / "camera.toml")
    assert first.problems[0].startswith("depth and gaze.csv left out")


def test_no_recording_is_an_error(tmp_path):
    lay_out(tmp_path, "list.m3u8")
    with pytest.raises(InputError, match="no recording"):
        find_recordings(tmp_path / "list.m3u8")
    with pytest.raises(InputError, match="does not exist"):
        find_recordings(tmp_path / "absent.mp4")
