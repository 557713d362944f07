from itertools import count, islice

import pytest

from praxigram.capture.pipeline.files import kept
from praxigram.capture.pipeline.following import read_ahead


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


def test_interrupted_work_leaves_no_file(tmp_path):
    def interrupted(path):
        path.write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kept(tmp_path / "result", interrupted)
    assert not list(tmp_path.iterdir())
