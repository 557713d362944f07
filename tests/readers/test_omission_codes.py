"""Programs match on an omission's code, so each must have one and keep it."""

import ast
from pathlib import Path

import praxigram
from praxigram.readers import read


def test_codes_outlast_the_grouping_of_omissions(tmp_path):
    steps = "run,step,start,end\na,cut,0,1\na,,1,2\na,sew,3,2\na,sew,inf,inf\nb,cut,0,1\n"
    files = {
        "steps.csv": steps,
        "runs.csv": "run,operator\na,Ana\na,Ana\nb,Ben\n",
        "README.md": "About these files",
        "a.png": "",
        "b.png": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert {each.code: each.items for each in read(tmp_path).omissions} == {
        "not_data": ("README.md",),
        "not_a_table": ("a.png", "b.png"),
        "duplicate": ("runs.csv, line 3",),
        "unlabelled_step": ("steps.csv, line 3",),
        "impossible_value": ("steps.csv, line 4",),
        "huge_value": ("steps.csv, line 5, column 'end'",),
    }


def test_every_omission_of_the_readers_is_given_a_code():
    package = Path(praxigram.__file__).parent
    calls = [
        (f"{path.name}:{node.lineno}", len(node.args) + len(node.keywords))
        for path in (*package.glob("readers/**/*.py"), package / "study/checks.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Omission"
    ]
    assert calls
    assert [place for place, arguments in calls if arguments < 4] == []
