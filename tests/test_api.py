"""The top level, as a script or a notebook uses it."""

import base64
import inspect
import re

import polars as pl
import pytest

import praxigram
from praxigram import InputError

SCORES = pl.DataFrame(
    {
        "operator": ["<b>a</b>"] * 6 + ["b"] * 6,
        "task": list("xxxyyy") * 2,
        "score": [5, 6, 7, 4, 6, 5, 1, 2, 3, 2, 1, 3],
        "simulated": True,
    }
)
REFERENCES = pl.DataFrame({"task": ["x", "y"], "baseline": 0, "target": 10})


@pytest.mark.parametrize("name", sorted(set(praxigram.__all__) - {"__version__"}))
def test_every_name_is_documented_and_typed(name):
    thing = getattr(praxigram, name)
    assert inspect.getdoc(thing)
    if inspect.isfunction(thing):
        signature = inspect.signature(thing)
        assert signature.return_annotation is not signature.empty
        assert all(each.annotation is not each.empty for each in signature.parameters.values())


def test_a_result_from_a_path_is_saved_alone_and_spares_its_input(tmp_path):
    SCORES.write_csv(source := tmp_path / "improvement.csv")
    result = praxigram.score_competency(source, references=REFERENCES, resamples=100)
    praxigram.save(result, tmp_path / "out", report=False)
    assert pl.read_csv(tmp_path / "out/competency.csv")["score"].to_list() == pytest.approx(
        [0.55, 0.2]
    )
    with pytest.raises(InputError, match="is an input"):
        praxigram.save(result, tmp_path, report=False)


def test_a_frame_stands_for_a_study_and_anything_else_is_refused():
    result = praxigram.summarize_performance(SCORES)
    assert result.runs["score"].sum() == SCORES["score"].sum()
    with pytest.raises(InputError):
        praxigram.summarize_performance(7)


def test_a_notebook_shows_findings_charts_and_a_table_without_scripts():
    study = praxigram.Study(scores=SCORES, references=REFERENCES)
    html = praxigram.score_competency(study, resamples=100)._repr_html_()
    pictures = [base64.b64decode(data) for data in re.findall(r"base64,([^\"]+)", html)]
    assert pictures
    assert all(picture.startswith(b"<svg") for picture in pictures)
    assert "<table" in html
    assert "&lt;b&gt;a&lt;/b&gt;" in html
    assert "<b>a</b>" not in html
    assert "<script" not in html
