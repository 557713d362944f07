import signal
from itertools import count, islice

import pytest

from praxigram.capture.pipeline.streams import map_with_progress, read_ahead
from praxigram.capture.pipeline.work import kept


def test_reading_ahead_is_bounded_and_closes_its_source():
    made = []

    def source():
        try:
            for number in count():
                made.append(number)
                yield number
        finally:
            made.append("closed")

    stream = read_ahead(source())
    assert list(islice(stream, 2)) == [0, 1]
    stream.close()
    assert made[-1] == "closed"
    assert len(made) <= 6


def test_an_error_reaches_the_reader_after_the_good_items():
    stream = read_ahead(1 / number for number in (1, 0))
    assert next(stream) == 1
    with pytest.raises(ZeroDivisionError):
        next(stream)


def test_values_keep_their_order():
    assert map_with_progress(lambda n, _: -n, [1, 2, 3], label="", steps=3, jobs=2) == [-1, -2, -3]


def test_ctrl_c_stops_the_workers():
    finished = []

    def long_work(_, advance):
        signal.raise_signal(signal.SIGINT)
        for _ in range(500_000_000):
            advance()
        finished.append(True)

    with pytest.raises(KeyboardInterrupt):
        map_with_progress(long_work, [1], label="", steps=None, jobs=1)
    assert not finished


def test_interrupted_work_leaves_no_file(tmp_path):
    def interrupted(path):
        path.write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kept(tmp_path / "result", interrupted)
    assert not list(tmp_path.iterdir())
