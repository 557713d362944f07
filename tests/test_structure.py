"""Analyses give findings as data, the report has words for each, and it computes no statistics."""

import ast
import re
import tomllib
from pathlib import Path

import praxigram
from praxigram.report.sentences import _compiled

SOURCE = Path(praxigram.__file__).parent
TREES = {
    path.relative_to(SOURCE).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
    for path in SOURCE.rglob("*.py")
}
TEMPLATES = {
    f"{path.stem}.{name}": text
    for path in (SOURCE / "report" / "findings").glob("*.toml")
    for name, text in tomllib.loads(path.read_text(encoding="utf-8")).items()
}


def nodes(kind, *packages):
    for path, tree in TREES.items():
        if path.startswith(packages or ""):
            yield from ((path, node) for node in ast.walk(tree) if isinstance(node, kind))


def calls(name):
    return [(path, n) for path, n in nodes(ast.Call) if getattr(n.func, "id", None) == name]


def test_every_finding_has_a_template_and_every_template_is_used():
    made = {node.args[0].value for _, node in calls("Finding")}
    parts = {
        code
        for text in TEMPLATES.values()
        for code in re.findall(r'(?:each|part)\("([\w.]+)"', text)
    }
    assert made | parts == set(TEMPLATES)


def test_every_template_compiles():
    assert all(map(_compiled, TEMPLATES.values()))


def test_every_omission_has_a_code():
    coded = (
        (path, len(node.args) == 4 or any(word.arg == "code" for word in node.keywords))
        for path, node in calls("Omission")
    )
    assert [path for path, has_one in coded if not has_one] == []


def test_only_those_that_show_findings_ask_for_their_sentences():
    allowed = ("report/", "cli/", "output/", "demo.py", "study/result.py")
    allowed += ("analyze/analysis.py", "analyze/registry.py")
    readers = {path for path, node in nodes(ast.Attribute) if node.attr == "findings"}
    assert [path for path in readers if not path.startswith(allowed)] == []


def test_the_report_and_the_output_take_only_constants_from_the_statistics():
    taken = [
        (path, alias.name)
        for path, node in nodes(ast.ImportFrom, "report/", "output/")
        if node.module.startswith(
            ("scipy.stats", "scipy.special", "praxigram.stats.", "praxigram.estimates")
        )
        for alias in node.names
        if not alias.name.isupper() and alias.name not in ("Floats", "Ints", "Bools")
    ]
    assert taken == []
