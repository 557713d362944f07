"""The manual's links lead somewhere, and the commands that it shows exist."""

import re
import runpy
import shlex
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer

from praxigram.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = typer.main.get_command(app).commands
OPTIONS = {
    name: {"-h", "--help", *(flag for option in command.params for flag in option.opts)}
    for name, command in COMMANDS.items()
}

FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
INLINE = re.compile(r"`([^`]+)`")

each_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix()
)


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors(text):
    """The headings as GitHub names them, where a repeat gets -1, -2 and so on."""
    headings = re.findall(r"^#+ +(.+)", FENCED.sub("", text), re.MULTILINE)
    names = [re.sub(r"[^\w\- ]", "", line.strip().lower()).replace(" ", "-") for line in headings]
    repeats = [names[:place].count(name) for place, name in enumerate(names)]
    return {f"{name}-{n}" if n else name for name, n in zip(names, repeats, strict=True)}


def links(page):
    """Each relative link as written, with its file and anchor."""
    prose = INLINE.sub("", FENCED.sub("", text_of(page)))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", prose):
        path, _, anchor = unquote(link).partition("#")
        yield link, (page.parent / path).resolve() if path else page.resolve(), anchor


def broken_links(page):
    return [
        link
        for link, file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(text_of(file)))
    ]


def code_in(text):
    """Each line of shell, and each span of code."""
    for language, block in FENCED.findall(text):
        if language in ("", "sh", "console"):
            yield from block.replace("\\\n", " ").splitlines()
    prose = FENCED.sub("", text)
    yield from re.findall(r"^    (\S.*)", prose, re.MULTILINE)
    yield from (" ".join(span.split()) for span in INLINE.findall(prose))


def unknown_usage(text):
    """The commands and options shown that Praxigram lacks."""
    unknown = []
    for code in code_in(text):
        if shown := re.match(r"(?:\$ |\S*/)?praxigram +([a-z]\S*)(.*)", code):
            command, words = shown[1], shlex.split(shown[2], comments=True)
            flags = [word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)]
            if command in OPTIONS:
                unknown += [f"{command} {flag}" for flag in flags if flag not in OPTIONS[command]]
            else:
                unknown.append(command)
    return unknown


@each_page
def test_every_link_resolves(page):
    assert broken_links(page) == []


@each_page
def test_every_command_and_option_shown_exists(page):
    assert unknown_usage(text_of(page)) == []


def test_the_index_leads_to_every_page_and_example():
    index = ROOT / "docs" / "README.md"
    wanted = {*PAGES[1:], *(ROOT / "examples").glob("*.py")} - {index}
    assert {path.resolve() for path in wanted} - {file for _, file, _ in links(index)} == set()


def test_the_generated_reference_explains_every_option():
    reference = runpy.run_path(str(ROOT / "docs" / "conf.py"))["_commands"]()
    sections = dict(part.split("\n", 1) for part in reference.split("## ")[1:])
    assert sections.keys() == OPTIONS.keys()
    for name, command in COMMANDS.items():
        explained = " ".join(re.findall(r"^\| `(-.*?)` \| \w", sections[name], re.MULTILINE))
        flags = {flag for option in command.params if not option.hidden for flag in option.opts}
        assert {flag for flag in flags if flag[0] == "-"} <= set(re.split(",? ", explained)), name


def test_planted_faults_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `b`, c\n[1](#a-b-c) [2](#d) [3](gone.md) [4](https://example.org) `[5](code)`\n"
        "`praxigram skill --driver dog` and `praxigram shape --driver dog`\n\n"
        "    praxigram analyse logs\n\n"
        "```sh\n# d\npraxigram task runs \\\n  --upgrade x  # --remark\n```\n"
    )
    assert broken_links(page) == ["#d", "gone.md"]
    assert unknown_usage(text_of(page)) == ["task --upgrade", "analyse", "skill --driver"]
