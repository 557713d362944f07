"""Small, simulated DWR exports for the tests to build on."""

import csv
import json

from praxigram.readers import dwr
from praxigram.readers.protocol import ReadOptions

NOON = 1_700_049_600  # 2023-11-15 12:00 UTC
ID_FIELDS = {"_id", "simulation", "simulationSnapshot"}
SELECT, SPEED, PATH, MODE = 0, 2, 4, 6
INPUT, ARRIVAL, ALERT, TARGET, CRASH, TASK_BEGAN, TASK_ENDED = 0, 1, 2, 4, 5, 6, 7


class Export:
    """Mission 7 has two UAVs with tanks of 200 and 300 L, 1,000 L in stations and 3 targets."""

    def __init__(self, first_id=0):
        self.collections = {"simulations": [], "simulationSnapshots": [], "droneSnapshots": []}
        self.count = first_id
        self.current = None
        self.fleet = {}

    def add(self, collection, fields):
        self.count += 1
        identifier = f"{NOON:08x}abcd{self.count:012x}"
        self.collections[collection].append({"_id": identifier, **fields})
        return identifier

    def run(self, address="203.0.113.7", at="2023-11-15T12:00:00Z", mission=7, fleet=None, **more):
        fields = {"clientIP": address, "createdAt": at, "importedEnvironment.id": mission}
        self.current = self.add("simulations", fields | more)
        self.event(0, None, fleet=fleet or {"1": 100, "2": 150})
        return self.current

    def event(self, seconds, cause, *, fleet=None, dead=(), speed=1, **params):
        self.fleet = self.fleet if fleet is None else fleet
        fields = {
            "simulation": self.current,
            "elapsedRealTime": round(seconds * 1000),
            "simulationSpeed": speed,
            "cause.id": cause,
        }
        fields |= {f"cause.params.{key.replace('_', '.')}": v for key, v in params.items()}
        snapshot = self.add("simulationSnapshots", fields)
        for uav, fuel in self.fleet.items():
            state = {"droneId": uav, "status": 3 if uav in dead else 1, "remainingFuel": fuel}
            self.add("droneSnapshots", {"simulationSnapshot": snapshot, **state})

    def act(self, seconds, action, **details):
        self.event(seconds, INPUT, inputId=action, **details)

    def write(self, folder, *, without=(), mission=True):
        folder.mkdir(exist_ok=True, parents=True)
        for name, rows in self.collections.items():
            if name not in without:
                write_csv(folder / f"{name}.csv", rows, without)
        if mission:
            write_mission(folder / "mission", 7)
        return folder


def write_csv(path, rows, without=()):
    fields = [f for f in dict.fromkeys(key for row in rows for key in row) if f not in without]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, fields, extrasaction="ignore")
        writer.writeheader()
        for row in rows:
            writer.writerow({k: f"ObjectID({v})" if k in ID_FIELDS else v for k, v in row.items()})


def write_mission(folder, mission, *, targets=3):
    folder.mkdir(exist_ok=True, parents=True)
    environment = {
        "id": mission,
        "refueling_stations": [{"fuel_capacity": 400}, {"fuel_capacity": 600}],
        "uavs": [{"uavs_id": 1, "max_fuel": 200}, {"uavs_id": 2, "max_fuel": 300}],
    }
    (folder / "environment.json").write_text(json.dumps(environment, indent=2))
    goals = {"id": mission, "targets": [{"targets_id": n} for n in range(targets)]}
    (folder / "targets.json").write_text(json.dumps(goals))


def read(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return dwr.read(dwr.claim(files), ReadOptions())


def only_run(folder):
    (run,) = read(folder).tables["runs"].to_dicts()
    return run
