"""A small, made-up input of every format and native table, as file name to content."""

import gzip
import io
import json
import tempfile
from datetime import datetime
from pathlib import Path

import polars as pl
import xlsxwriter

from tests.readers import test_agent_logs as agents
from tests.readers import test_crew as crew
from tests.readers import test_harnesses as harnesses
from tests.readers import test_openmatb as matb
from tests.readers import test_rl_logs as rl
from tests.readers import test_shape_formats as shapes
from tests.readers import test_xes as xes
from tests.readers.dwr import exports
from tests.readers.eye_trackers import test_logs as eye_logs
from tests.readers.eye_trackers import test_made_exports as eyes
from tests.readers.eye_trackers.test_made_exports import MS, T0, table

STORED = Path(__file__).parents[1] / "formats"
_WHO = [("r1", "José"), ("r2", "Zoë"), ("r3", "José")]
_ROWS = [(run, who, n) for run, who in _WHO for n in range(3)]
_KINDS = ("interaction", "alert", "waypoint")

TABLES = {
    "runs": table(
        "run,operator,task,trial,grade,duration,fuel_end",
        *((run, who, "coast", n, 7.5 - n, 61.5 + n, 1250.25) for n, (run, who) in enumerate(_WHO)),
    ),
    "events": table(
        "run,operator,time,kind,speed,mode,label",
        *((run, who, 700.25 * n, _KINDS[n], 2, "add", "low fuel") for run, who, n in _ROWS),
    ),
    "scores": table(
        "operator,task,run,timestep,score",
        *((who, "pong", run, 1000 * n, 1200.5 * n - 3) for run, who, n in _ROWS),
    ),
    "references": table("task,baseline,target", ("pong", -20.7, 14.6), ("maze", 227.8, 7127.7)),
    "steps": table(
        "run,operator,step,start,end",
        *((run, who, f"cut {'abc'[n]}", 10.5 * n, 10.5 * n + 4) for run, who, n in _ROWS),
    ),
    "signals": table(
        "run,time,gaze_x,gaze_y", *((run, n / 4, 1100.5 + n, n - 0.5) for run, _, n in _ROWS)
    ),
    "tracks": table(
        "id,role,time,x,y", *((run, "sheep", n / 4, 1100.5 + n, n - 0.5) for run, _, n in _ROWS)
    ),
    "landmarks": table(
        "specimen,landmark,x,y", *((run, n + 1, 1100.5 + n, n * n - 0.5) for run, _, n in _ROWS)
    ),
}
NAMES = table("operator,name", ("José", "Ann Lee"), ("Zoë", "Bo Müller"))
MANUAL = table("task,variant,step", *(("tea", v, s) for v in "12" for s in ("boil it", "pour")))


def parquet(frame, **options):
    stream = io.BytesIO()
    frame.write_parquet(stream, **options)
    return stream.getvalue()


def workbook(rows, formats=()):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2025, 1, 1)})
        sheet = book.add_worksheet()
        for column, code in enumerate(formats):
            sheet.set_column(column, column, None, book.add_format({"num_format": code}))
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return stream.getvalue()


def _dwr():
    export = exports.Export()
    for address in ("203.0.113.7", "203.0.113.8"):
        export.run(address)
        export.act(2.5, exports.SELECT, droneId=1)
        export.event(4, exports.ALERT, fleet={"1": 45.5, "2": 120}, incidentType="fuelIncident")
        export.act(6, exports.PATH, droneId=1)
    with tempfile.TemporaryDirectory() as folder:
        files = sorted(export.write(Path(folder)).rglob("*.*"))
        return {path.name: path.read_bytes() for path in files}, export.collections


def _encoded(samples):
    return {
        kind: {name: text.encode() if isinstance(text, str) else text for name, text in own.items()}
        for kind, own in samples.items()
    }


_DWR, _COLLECTIONS = _dwr()
_EVENTS = pl.read_csv(TABLES["events"].encode())
_RUN_FOLDER = f"CAMON/{crew.FIRE}/1/{crew.NEW}"

# Each key begins with the name of its format.
SAMPLES = _encoded(
    {
        **{f"native {name}": {f"{name}.csv": text} for name, text in TABLES.items()},
        "native clock": {
            "events.csv": table(
                "run,time,kind", *((r, f"14:0{n}:05", "alert") for r, _, n in _ROWS)
            )
        },
        "native gzip": {"events.csv.gz": gzip.compress(TABLES["events"].encode(), mtime=0)},
        "native parquet": {"events.parquet": parquet(_EVENTS, compression="uncompressed")},
        "native jsonl": {"events.jsonl": _EVENTS.write_ndjson()},
        "native xlsx": {"events.xlsx": workbook([_EVENTS.columns, *_EVENTS.rows()])},
        "crew": {f"{_RUN_FOLDER}/action_reward.csv": crew.text(-7, steps=5)},
        "crew wide": {f"{_RUN_FOLDER}/data.csv": crew.WIDE},
        "trainer": {"flight.jsonl": (STORED / "flight-1.jsonl").read_bytes()},
        "guidance": {"session.jsonl": (STORED / "guidance-1.jsonl").read_bytes()},
        "monitor": {"ppo/0.monitor.csv": agents.monitor((2.5, 10, 1.5), (1206.5, 30, 9.25))},
        "marl-eval": {
            "all.json": json.dumps(agents.marl({"1": agents.evaluations([1.5, 2], [3, 4])}))
        },
        "monitor evaluations": {"a/evaluations.npz": rl.npz(timesteps=[1], results=[[2.5, 3]])},
        "tensorboard": {"PPO_1/events.out.tfevents.1": rl.EVENTS},
        **{
            f"{harness} {name}": {name: json.dumps(harnesses.LOGS[name])}
            for harness, name in (
                ("inspect", "inspect.json"),
                ("tau-bench", "tau.json"),
                ("agentdojo", "dojo.json"),
                ("swe-agent", "swe.traj"),
                ("otel", "otlp.json"),
                ("chat", "anthropic.json"),
            )
        },
        "lm-eval x.json": {"x.json": '{"results": {"piqa": {"acc": 0.5, "acc_stderr": 0.1}}}'},
        "dwr": _DWR,
        "dwr json": {f"{name}.json": json.dumps(rows) for name, rows in _COLLECTIONS.items()},
        "openmatb": {
            "1_250301.csv": matb.HEADER + "".join(f"9,{x}\n" for x in matb.SIMULATED.splitlines())
        },
        "eye-tracker pro lab": {"export.tsv": eyes.pro_lab()},
        "eye-tracker glasses": {
            "p1/livedata.json": eyes.livedata(),
            "p1/participant.json": '{"pa_info": {"Name": "Zoë"}}',
        },
        "eye-tracker core": {
            "p1/gaze_positions.csv": table(
                eyes.CORE, *((1200 + n / 8, 0.9, 0.25, n / 8, f"1.5-{n % 2}") for n in range(5))
            ),
            "p1/annotations.csv": table("index,timestamp,label,duration", (1, 1200.1, "cut", 0.25)),
            "p1/info.player.json": '{"start_time_synced_s": 1199.5}',
        },
        "eye-tracker cloud": {
            "gaze.csv": eyes.cloud("a"),
            "imu.csv": table(eyes.IMU, *(("a", T0 + 5 * MS * n, 1.5, 2, 3) for n in range(4))),
            "events.csv": table(eyes.EVENTS, ("a", T0, "recording.begin", "recording")),
        },
        "eye-tracker eyelink": {"p1.asc": eye_logs.ASC},
        "eye-tracker glasses 3": eye_logs.GLASSES_3,
        "eye-tracker gazepoint": {"User 1_all_gaze.csv": eye_logs.GAZEPOINT},
        "xes": {"log.xes": xes.SAMPLE},
        "tps": {"skulls.tps": shapes.TPS},
        "tps with specimens": {"a.tps": shapes.TPS, "a.csv": "ID,sex\n007,f\nb,m\n"},
        "deeplabcut": {"mice.csv": shapes.DLC},
        "sleap": {"flies.csv": shapes.SLEAP},
        "idtracker": {"trajectories.csv": shapes.IDTRACKER},
        "gpx": {"walk.gpx": shapes.GPX},
        "native movebank": {"storks.csv": shapes.MOVEBANK},
        "npy": {"fish.npy": shapes.saved(shapes.PLACES)},
    }
)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
