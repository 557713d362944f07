"""Against a real scheduler and two worker processes.

Starting them takes seconds and the test kills them one by one, so it is one test in many parts.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from distributed import Client, WorkerPlugin

import praxigram
from praxigram.errors import ClusterError, InputError
from praxigram.numerics import cluster as connection
from praxigram.numerics.parallel import on_cluster, parallel_each, parallel_map
from praxigram.numerics.progress import step

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


@contextmanager
def running(folder, workers, threads=1):
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        file = folder / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", file)
        alone = "--no-nanny", "--nthreads", str(threads), "--local-directory", folder
        add_worker = partial(start, "worker", "--scheduler-file", file, *alone)
        processes = [add_worker() for _ in range(workers)]
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            until(lambda: len(client.nthreads()) == workers)
        yield SimpleNamespace(
            address=address, scheduler=scheduler, workers=processes, add_worker=add_worker
        )


@contextmanager
def client_of(cluster):
    with Client(cluster.address, set_as_default=False) as client:
        yield client


def tasks_run(cluster):
    with client_of(cluster) as client:
        return client.run(lambda dask_worker: dask_worker.state.executed_count)


def check_order_places_and_errors(cluster):
    def work(number):
        return number, os.getpid(), parallel_map(lambda _: os.getpid(), range(3))

    def refuse(number):
        time.sleep(0.2 * (number == 3))
        if number >= 3:
            raise InputError(f"row {number}")

    numbers, places, nested = zip(*parallel_map(work, range(50), jobs=1), strict=True)
    assert numbers == tuple(range(50))
    assert set(places) == {worker.pid for worker in cluster.workers}
    assert [set(inner) for inner in nested] == [{place} for place in places]
    with pytest.raises(InputError, match=r"^row 3$") as raised:
        parallel_map(refuse, range(8))
    assert raised.type is InputError
    with pytest.raises(ZeroDivisionError, match="On a worker"):
        parallel_map(lambda number: 1 / number, [1, 0])


def check_few_items_with_large_data_run_side_by_side(tmp_path):
    large = np.arange(100_000)

    def meet(place):
        (tmp_path / f"arrived-{place}").touch()
        for _ in range(12_000):
            if (tmp_path / f"arrived-{1 - place}").exists():
                return large[place]
            time.sleep(0.01)
        return None

    assert parallel_map(meet, range(2)) == [0, 1]


def check_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        Path(name).write_text(name * 2)
    read = parallel_map(Path.read_text, [Path("a"), Path("b")])
    assert read == ["aa", "bb"]

    class Changing:
        """Changes a file between this machine's look at it and the worker's."""

        def __init__(self, *change):
            self.change = change

        def __reduce__(self):
            return self.change[0], self.change[1:]

    file = tmp_path / "a"
    with pytest.raises(ClusterError, match=r"sees another .*a, of a different size"):
        parallel_each(print, [(Changing(os.truncate, str(file), 1), file)], print, steps=0)
    with pytest.raises(ClusterError, match=r"cannot see .*shared drive"):
        parallel_each(print, [(Changing(os.remove, str(file)), file)], print, steps=0)


def check_ctrl_c(tmp_path):
    here, mark = os.getpid(), tmp_path / "ended"

    def endless(mark):
        os.kill(here, signal.SIGINT)
        try:
            while True:
                time.sleep(0.01)
                step()
        finally:
            mark.touch()

    with pytest.raises(KeyboardInterrupt):
        parallel_each(endless, [mark], print, steps=0)
    until(mark.exists)


def check_software(cluster):
    def pretend(version):
        sys.modules["praxigram._version"] = version and SimpleNamespace(__version__=version)

    with client_of(cluster) as client:
        one = list(client.nthreads())[:1]
        for version, message in (None, "has praxigram missing"), ("0.0", "has praxigram 0.0, "):
            client.run(pretend, version, workers=one)
            with pytest.raises(ClusterError, match=message), on_cluster(cluster.address):
                pass
        client.run(pretend, praxigram.__version__, workers=one)


def saved(folder):
    """Bootstrap intervals and profiles of simulated runs, as the files that a user gets."""
    rng = np.random.default_rng(0)
    scores = pl.DataFrame(
        {"operator": o, "task": t, "score": rng.normal(ord(o), 1)}
        for o in "ab"
        for t in "xyz"
        for _ in range(12)
    )
    points = rng.normal(size=(60, 2)) + np.repeat([[0, 0], [6, 0], [0, 6]], 20, axis=0)
    folder.mkdir()
    scores.write_csv(folder / "scores.csv")
    pl.DataFrame(points, ["speed", "care"]).write_csv(folder / "runs.csv")
    for name, table, analyse in (
        ("scores", "scores", praxigram.score_competency),
        ("mixtures", "runs", praxigram.find_profiles),
        ("paper", "runs", lambda study: praxigram.find_profiles(study, selection="paper")),
    ):
        study = praxigram.read(folder / f"{table}.csv")
        analysis = praxigram.Analysis(study, (analyse(study),))
        praxigram.save(analysis, folder / name, report=False)
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.glob("*/*.csv")}


def doom_a_worker(cluster):
    """Have one worker get SIGKILL as it starts on its third task."""

    class Doom(WorkerPlugin):
        left = 3

        def transition(self, key, start, finish, **_):
            self.left -= finish == "executing"
            if not self.left:
                os.kill(os.getpid(), signal.SIGKILL)

    with client_of(cluster) as client:
        one = list(client.nthreads())[:1]
        client.run(lambda dask_worker: dask_worker.plugins.update(doom=Doom()), workers=one)


def test_a_cluster_gives_the_local_results_and_survives_a_worker(tmp_path, monkeypatch, capfd):
    local = saved(tmp_path / "local")
    assert len(local) > 4
    (home := tmp_path / "cluster").mkdir()
    with running(home, workers=2) as cluster:
        with on_cluster(cluster.address):
            assert saved(tmp_path / "whole") == local
        assert [count > 3 for count in tasks_run(cluster).values()] == [True, True]

        with on_cluster(cluster.address):
            check_order_places_and_errors(cluster)
            check_few_items_with_large_data_run_side_by_side(tmp_path)
            check_files(tmp_path, monkeypatch)
            check_ctrl_c(tmp_path)
        check_software(cluster)

        doom_a_worker(cluster)
        with on_cluster(cluster.address):
            assert saved(tmp_path / "wounded") == local
        assert {worker.poll() for worker in cluster.workers} == {None, -signal.SIGKILL}

        check_captured_data_outlives_its_worker(cluster, tmp_path)
        check_losses(cluster, monkeypatch)
    assert capfd.readouterr() == ("", "")


def check_captured_data_outlives_its_worker(cluster, tmp_path):
    # A large capture is held by the only worker, which dies. A new one must get it again.
    large, fatal = np.arange(1_000_000), tmp_path / "died"

    def look_up(place):
        if place == 5 and not fatal.exists():
            fatal.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return large[place]

    def replace_the_worker(place, value):
        found[place] = value
        if len(found) == 1:
            cluster.add_worker()

    found = {}
    with on_cluster(cluster.address):
        parallel_each(look_up, range(8), replace_the_worker, steps=0)
    assert fatal.exists()
    assert found == {place: place for place in range(8)}


def check_losses(cluster, monkeypatch):
    def tell_scheduler(number):
        with on_cluster(cluster.address):
            monkeypatch.setattr(connection, "_SILENCE_TIMEOUT", 0.5)
            monkeypatch.setattr(connection, "_CONNECT_TIMEOUT", 0.2)
            cluster.scheduler.send_signal(number)
            parallel_map(abs, range(4))

    with pytest.raises(ClusterError, match="was lost"):
        tell_scheduler(signal.SIGSTOP)
    monkeypatch.undo()
    cluster.scheduler.send_signal(signal.SIGCONT)

    with on_cluster(cluster.address):
        monkeypatch.setattr(connection, "_NO_WORKER_TIMEOUT", 0.1)
        with pytest.raises(ClusterError, match="has no workers"):
            parallel_map(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(2))
        monkeypatch.setattr(connection, "_FIRST_WORKER_TIMEOUT", 0.1)
        with pytest.raises(ClusterError, match="has no workers"), on_cluster(cluster.address):
            pass
        cluster.scheduler.kill()
        with pytest.raises(ClusterError, match="was lost"):
            parallel_map(abs, range(4))


def test_maps_that_end_early_leave_the_connection_whole(tmp_path, caplog):
    with running(tmp_path, workers=2, threads=4) as cluster, on_cluster(cluster.address):
        for _ in range(100):
            with pytest.raises(ZeroDivisionError):
                parallel_map(lambda number: 1 / number, range(64))
        assert parallel_map(abs, [-1, 2]) == [1, 2]
    assert "never retrieved" not in caplog.text


def test_jobs_limits_the_items_at_once_in_a_worker_of_many_threads(tmp_path):
    def alone(_):
        busy.touch(exist_ok=False)
        time.sleep(0.02)
        busy.unlink()

    busy = tmp_path / "busy"
    with running(tmp_path, workers=1, threads=4) as cluster, on_cluster(cluster.address):
        assert parallel_map(alone, range(16), jobs=1) == [None] * 16


def test_an_address_where_nothing_listens(monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_TIMEOUT", 0.2)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(ClusterError, match="No Dask scheduler answers"), on_cluster(address):
            pass
