import pickle
import signal
from contextlib import contextmanager
from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices

from praxigram.errors import ClusterError, InputError
from praxigram.numerics import parallel
from praxigram.numerics.bootstrap.resampling import draw_runs
from praxigram.numerics.cluster import pack
from praxigram.numerics.parallel import on_cluster, parallel_each, parallel_map
from praxigram.numerics.progress import listening, step


@given(st.lists(st.integers()), st.integers(1, 4))
def test_values_keep_their_order(numbers, jobs):
    assert parallel_map(str, numbers, jobs=jobs) == list(map(str, numbers))


def test_the_earliest_error_is_raised_though_a_later_one_comes_first():
    failed = Event()

    def fail(number):
        if number == 0:
            assert failed.wait(30)
        failed.set()
        raise InputError(f"item {number}")

    with pytest.raises(InputError, match="item 0"):
        parallel_map(fail, range(9), jobs=2)


@pytest.mark.parametrize(("steps", "shown"), [(None, (3, 3)), (6, (6, 6)), (0, (None, 6))])
def test_progress_counts_items_or_their_steps(steps, shown):
    told = []

    @contextmanager
    def listener(_, total):
        told.append(total)
        yield lambda: told.append("step")

    with listening(listener):
        work = lambda _: (step(), step())  # noqa: E731
        parallel_each(work, range(3), lambda *_: None, jobs=2, label="Work", steps=steps)
    assert (told[0], told.count("step")) == shown


@pytest.mark.parametrize("nested", [False, True])
def test_ctrl_c_ends_long_items_and_their_maps(nested):
    ended, finished = Event(), []

    def long_work(_):
        signal.raise_signal(signal.SIGINT)
        try:
            if nested:
                parallel_map(abs, range(20_000_000), jobs=1)
            for _ in range(0 if nested else 200_000_000):
                step()
            finished.append(True)
        finally:
            ended.set()

    with pytest.raises(KeyboardInterrupt):
        parallel_each(long_work, [1], print, jobs=1, steps=0)
    assert ended.wait(60)
    assert not finished


def test_ctrl_c_does_not_wait_for_an_item_that_cannot_stop(monkeypatch):
    monkeypatch.setattr(parallel, "_GRACE", 0.01)
    released, finished = Event(), []

    def stuck(number):
        if number == 1:
            signal.raise_signal(signal.SIGINT)
        released.wait(30)
        finished.append(number)

    with pytest.raises(KeyboardInterrupt):
        parallel_map(stuck, range(5), jobs=2)
    assert not finished
    released.set()


@given(basic_indices((6, 5, 4), min_dims=1), st.booleans())
def test_a_packed_view_keeps_its_values_and_their_order_in_memory(index, turned):
    view = np.random.default_rng(0).normal(size=(6, 5, 4))[index]
    view = view.T if turned else view
    copy = pickle.loads(pack(view))
    assert np.array_equal(copy, view)
    assert copy.sum() == view.sum()
    assert copy.strides == view.strides or view.flags.forc


def test_a_kernel_is_packed_by_name():
    assert len(pack(draw_runs)) < 200
    assert pickle.loads(pack(draw_runs)) is draw_runs


@pytest.mark.parametrize(
    "address", ["", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:99999", "http://127.0.0.1:1/status"]
)
def test_a_bad_address_gets_an_example(address):
    with pytest.raises(ClusterError, match="such as tcp://"), on_cluster(address):
        pass


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(parallel, "find_spec", lambda _: None)
    with pytest.raises(ClusterError, match=r"praxigram\[cluster\]"), on_cluster(""):
        pass
