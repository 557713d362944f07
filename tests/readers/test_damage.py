"""Every reader and loader of models, given damaged files, gives a result or an InputError.

Set PRAXIGRAM_EXAMPLES to try more than the few damaged copies that CI has time for.
"""

import faulthandler
import json
import os
import re
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from zlib import crc32

import numpy as np
import polars as pl
import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

import praxigram
from praxigram import InputError, Study, read
from praxigram.capture.gaze import map_gaze
from praxigram.capture.hotspots import name_hotspots, read_names
from praxigram.capture.sources import Recording
from praxigram.readers import read_references
from praxigram.readers.formats import FORMATS
from praxigram.readers.manual import read_manual
from praxigram.shapes import load_shape
from praxigram.simulation.uav.mission import load_mission
from praxigram.suites import load_suite
from tests.cohorts import three_groups
from tests.readers.samples import MANUAL, NAMES, SAMPLES, STORED, TABLES, table, write

EXAMPLES = int(os.environ.get("PRAXIGRAM_EXAMPLES", "20"))
PATIENCE = 120  # s for one file, past which it counts as a hang
PACKAGE = Path(praxigram.__file__).parent
CAMERA = """fx = 600.0
cx = 320
operator = "P1"
trial = 2
gaze_offset = 0.1
gaze_size = [640, 480]
"""
CALIBRATION = "calibration = [[0, 0, 5, 5], [9, 0, 95, 5], [9, 9, 95, 95], [0, 9, 5, 95]]\n"
GAZE = table("time,gaze_x,gaze_y", *((n / 8, 3.5 + n, 4) for n in range(4)))
SUITE = """name = "mine"
[behaviours.A]
name = "Aim"
tasks = ["pong"]
[tasks.pong]
baseline = -20.7
target = 14.6
"""


def read_study(folder):
    assert read(folder).tables


def use_names(folder):
    runs = pl.DataFrame({"run": ["1", "2"], "operator": ["José", "Zoë"]})
    assert read(runs, names=folder / "names.csv").runs.height == 2


def use_suite(folder):
    suite = load_suite(folder / "suite.toml")
    scores = pl.DataFrame({"operator": [*"aabb"], "task": "pong", "score": [1.0, 2, 3, 5]})
    assert praxigram.score_competency(Study(scores=scores), suite=suite).findings


def use_gaze(folder):
    path = folder / "video.mp4"
    settings = Recording("video", path, folder / "camera.toml").settings
    camera = settings.camera(640, 480, path)
    notes = []
    files = (folder / "gaze.csv",)
    recording = SimpleNamespace(
        path=path, gaze_files=files, settings=settings, camera=camera, note=notes.append
    )
    gaze = map_gaze(recording, [0, 0.2, 0.4], np.tile(np.eye(3), (3, 1, 1)))
    if gaze is None:
        raise InputError(notes[-1])


def use_hotspot_names(folder):
    hotspots = pl.DataFrame({"hotspot": [1, 2], "x": [5.0, 50.0], "y": [5.0, 9.0]})
    assert name_hotspots(hotspots, read_names(folder / "names.csv"), map_width=99)[0].height == 2


def use_profiles(folder):
    study = Study(runs=three_groups()[0].head(6))
    assert praxigram.assign_profiles(study, folder / "profiles-1.json").tables()


def use_task(folder):
    steps = pl.DataFrame({"run": "r", "task": "t", "step": [*"abdxe"], "start": range(0, 25, 5)})
    study = Study(steps=steps.with_columns(end=pl.col("start") + 3))
    assert praxigram.check_runs(study, folder / "task-1.json").tables()


def use_outcomes(folder):
    steps = pl.DataFrame({"run": "r", "task": "tea", "step": ["boil", "pour"]})
    assert praxigram.check_runs(Study(steps=steps), folder / "task-2.json").tables()


def use_shape(folder):
    model = load_shape(folder / "shape-1.json")
    drawn = model.sample(2)
    assert len(model.reconstruct(model.project(drawn.points, drawn.extras)).points) == 2
    assert len(model.predict(points=drawn.points).points) == 2


def stored(path):
    return {path.name: path.read_bytes()}


CASES = {name: (files, read_study) for name, files in SAMPLES.items()} | {
    "names": ({"names.csv": NAMES.encode()}, use_names),
    "references": ({"r": TABLES["references"].encode()}, lambda at: read_references(at / "r")),
    "manual": ({"m.csv": MANUAL.encode()}, lambda at: read_manual(at / "m.csv")),
    "suite": ({"suite.toml": SUITE.encode()}, use_suite),
    "mission": (
        {"m.toml": min(PACKAGE.glob("simulation/uav/missions/*.toml")).read_bytes()},
        lambda at: load_mission(at / "m.toml"),
    ),
    "camera": ({"camera.toml": CAMERA.encode(), "gaze.csv": GAZE.encode()}, use_gaze),
    "calibration": ({"camera.toml": CALIBRATION.encode(), "gaze.csv": GAZE.encode()}, use_gaze),
    "hotspot names": (
        {"names.csv": b"hotspot,x,y,name\n1,5.5,5,lid\n2,,,tap\n"},
        use_hotspot_names,
    ),
    "profiles.json": (stored(STORED / "profiles-1.json"), use_profiles),
    "task.json": (stored(STORED / "task-1.json"), use_task),
    "task.json with outcomes": (stored(STORED / "task-2.json"), use_outcomes),
    "shape.json": (stored(STORED / "shape-1.json"), use_shape),
}

NUMBERS = [0, -1, 1, 0.5, 7, 1e-320, 1e-200, 1e100, 1e308, -1e308, 2**31, 2**63, 10**30]
VALUES = [*NUMBERS, None, True, "", "x", "*", "^a$", "\ud800", float("nan"), [], [[]], {}, {"": 1}]
WORDS = [*map(str, NUMBERS), "", "nan", "inf", "NA", "1,234", "1:05", "٣", "*", "^.*$", "run", "x"]
JUNK = [
    b"",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"\xff\xfe",
    b"PAR1",
    *(bytes([c]) for c in b',;\t"#[{='),
]
TOKEN = re.compile(rb"[\w.+-]+")


def splice(data, random):
    at, length = random.randrange(len(data) + 1), random.choice([0, 1, 1, 4, 40, len(data)])
    return data[:at] + random.choice(JUNK) + data[at + length :]


def overwrite(data, random):
    at = random.randrange(len(data) + 1)
    return data[:at] + random.randbytes(1) + data[at + 1 :]


def respell(data, random):
    """Put another word for one, once or throughout."""
    words = list(TOKEN.finditer(data))
    if not words:
        return data
    old, new = (
        random.choice(words),
        random.choice([*map(str.encode, WORDS), random.choice(words)[0]]),
    )
    if random.random() < 0.3:
        return TOKEN.sub(lambda word: new if word[0] == old[0] else word[0], data)
    return data[: old.start()] + new + data[old.end() :]


def move_lines(data, random):
    lines = data.splitlines(keepends=True)
    start, stop = sorted(random.randrange(len(lines) + 1) for _ in range(2))
    return b"".join(random.choice([lines[:start] + lines[stop:], lines[:stop] + lines[start:]]))


def change_value(data, random):
    """Change, repeat or remove one value of a JSON text, which stays JSON."""
    try:
        documents = [json.loads(data)]
    except ValueError:
        try:
            documents = [json.loads(line) for line in data.splitlines()]
        except ValueError:
            return respell(data, random)
    node, parent, key = documents, None, None
    while isinstance(node, dict | list) and node and (parent is None or random.random() < 0.93):
        parent, key = (
            node,
            random.choice(list(node if isinstance(node, dict) else range(len(node)))),
        )
        node = parent[key]
    if parent is not None:
        if (chance := random.random()) < 0.15:
            del parent[key]
        elif isinstance(node, list) and chance < 0.5:
            parent[key] = node + node[-1:]
        else:
            parent[key] = random.choice(
                NUMBERS if type(node) in (int, float) and chance < 0.8 else VALUES
            )
    return "\n".join(map(json.dumps, documents)).encode()


@contextmanager
def failing_on_a_hang():
    """End the process with its stack, which works even inside compiled code."""
    faulthandler.dump_traceback_later(PATIENCE, exit=True, file=sys.__stderr__)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def test_every_format_has_a_sample():
    assert {name.split()[0] for name in SAMPLES} == {*FORMATS, "native"}


@pytest.mark.parametrize("case", CASES)
def test_damage_gives_a_result_or_a_message(case, tmp_path):
    files, use = CASES[case]
    use(write(tmp_path, files))
    if case in SAMPLES:
        assert read(tmp_path, format=case.split()[0]).files
    harms = [splice, overwrite, respell, move_lines, change_value]
    harms += [change_value] * 6 * case.endswith(".json")

    @seed(crc32(case.encode()))
    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True))
    def check(random):
        damaged = dict(files)
        for _ in range(random.choice([1, 1, 2, 3])):
            name = random.choice(list(files))
            damaged[name] = random.choice(harms)(damaged[name], random)
        with tempfile.TemporaryDirectory() as folder, failing_on_a_hang(), suppress(InputError):
            use(write(Path(folder), damaged))

    check()


def test_half_a_character_in_a_model_is_refused(tmp_path):
    model = json.loads((STORED / "profiles-1.json").read_text())
    model["profiles"][0]["name"] = "\ud800"
    with pytest.raises(InputError, match="half of a Unicode character"):
        use_profiles(write(tmp_path, {"profiles-1.json": json.dumps(model).encode()}))


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        (CALIBRATION.replace("95", "1e308"), "lies beyond"),
        (CALIBRATION.replace("[9", "[1e-320").replace(" 9,", " 1e-320,"), "repeat or lie"),
        (CAMERA.replace("640", "1e-320"), "gaze_size cannot be used"),
        (CAMERA + "#" * 100_000, "more than 100,000 bytes"),
    ],
    ids=["huge points", "tiny points", "tiny picture", "long file"],
)
def test_a_camera_file_past_its_limits_is_refused(camera, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        use_gaze(write(tmp_path, {"camera.toml": camera.encode(), "gaze.csv": GAZE.encode()}))
