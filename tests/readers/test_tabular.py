import csv
import gzip
import io
import json
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.readers.tabular import header_names, limits, peek, read_json_documents, read_table

CLEAN = "run,operator,x\n007,José Müller,1.5\n008,NA,-1250.25\n009,Zoë,\n"
EXPECTED = [("007", "José Müller", 1.5), ("008", "NA", -1250.25), ("009", "Zoë", None)]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    def write(content, name="t.csv"):
        path = tmp_path_factory.getbasetemp() / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def rows(table):
    return list(zip(table.texts("run"), table.texts("operator"), table.numbers("x"), strict=True))


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for start, row in cells.items():
                sheet.write_row(start, row)
    return buffer.getvalue()


SPELLINGS = {
    "clean": CLEAN,
    "german": GERMAN,
    "thousands": GERMAN.replace("1250", "1.250"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=;\r\n" + GERMAN,
    "utf-16": GERMAN.encode("utf-16"),
    "cp1252": GERMAN.encode("cp1252"),
    "bom": CLEAN.encode("utf-8-sig"),
    "gzip": gzip.compress(CLEAN.encode("utf-16"), mtime=0),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Class A, spring, week 2\n\n" + GERMAN,
    "padded title": "Class A;;\nExported:;2024;\n;;\n" + GERMAN,
    "comments": "# one, two, three\n" + CLEAN.replace("008", "# checked\n008"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("5\n", "5,\n"),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace("José Müller", ' "José Müller" '),
    "joined files": CLEAN.replace("008", "run,operator,x\n008"),
    "total": CLEAN + "Total,,-1248.75\n",
    "mean and remark": CLEAN + "Mean,,3\nSD,,1\n\nExported by the simulator\n",
    "units": CLEAN.replace("007", ",,(s)\n007"),
    "unicode minus": CLEAN.replace("-", "−"),
    "brackets": CLEAN.replace("-1250.25", '"(1,250.25)"'),
    "percent": CLEAN.replace("1.5", "1.5 %"),
    "missing": CLEAN.replace("ë,", "ë,#N/A"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_result(save, spelling):
    path = save(SPELLINGS[spelling])
    assert rows(read_table(path)) == EXPECTED
    assert header_names(path) == ["run", "operator", "x"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv is empty"),
        ("1,2\n3,4\n", "no header"),
        ("run,x,x\na,1,2\n", "more than one column named 'x'"),
        ("run,x\na,1\nb,1,5\n", "line 3 has 3 cells"),
        ("run,x,y\na,1,2\nb,2\nc,3,4,", "line 3 has 2 cells"),
        ('run,x\n"a,1\nb,2\n', "line 2: a quotation mark"),
        ('Title\n\nrun,x\n"a\nb",1\n\nc,fast\n', "t.csv, line 7: 'fast' in column 'x'"),
        ("run;x\na;1,234\nb;12\n", "line 2: '1,234' in column 'x' is ambiguous"),
        ("run;x\na;1.234\nb;12\n", "ambiguous"),
        ('{"x": 1}\n{"x": }\n', "line 2 is not valid JSON"),
        ('[{"x": 1},', "not closed"),
        ('{"x": 1, "x": 2}', "two values"),
        ('{"x":' * 100_000, "levels deep"),
        (",".join(f"c{i}" for i in range(5001)), "5,001 columns"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged gzip"),
        (b"PAR1 and no more", "damaged Parquet"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_bad_files_get_a_message_that_names_the_cause(save, content, message):
    with pytest.raises(InputError, match=message):
        read_table(save(content)).numbers("x")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x,y\n1.234,1\n", 1.234),
        ("x;y\n1,234;0,5\n", 1.234),
        ("x;y\n1.234;0,5\n", 1234),
        ('x,y\n"1,234",0.5\n', 1234),
        ("x;y\n1 234,5;1\n", 1234.5),
        ("x\n1,5\n2,5\n", 1.5),
    ],
)
def test_the_rest_of_the_file_settles_a_doubtful_number(save, content, expected):
    assert read_table(save(content)).numbers("x")[0] == expected


@pytest.mark.parametrize("footer", ["Total,6", ",6"])
def test_a_total_is_reported(save, footer):
    table = read_table(save(f"run,x\na,1\nb,2\nc,3\n{footer}\n"))
    assert table.frame.height == 3
    assert table.omissions[0].items == ("t.csv, line 5",)


@pytest.mark.parametrize("last", ["SD,t,3", "mean,alien,3", "Max,,3"])
def test_operators_named_like_summaries_stay(save, last):
    assert read_table(save(f"operator,task,x\nAB,t,1\n{last}\n")).frame.height == 2


def test_rows_without_their_empty_ends_are_read_with_a_note(save):
    table = read_table(save("run,x,label\na,1\nb,2,late\nc,3\n"))
    assert table.frame["label"].to_list() == [None, "late", None]
    assert "lines 2 and 4" in table.notes[0]


def test_the_formula_guard_is_removed(save):
    table = read_table(save("operator,x\n'=1+1,1\n't Hart,2\n"))
    assert table.texts("operator").to_list() == ["=1+1", "'t Hart"]


def test_a_workbook_keeps_rows_ids_and_every_digit(save):
    cells = {"B2": ["Class A"], "B4": ["run", "x"], "B5": ["007", 1 / 3], "B7": [7.0, 1e-12]}
    table = read_table(save(workbook(Sheet1=cells, Empty={})))
    assert table.texts("run").to_list() == ["007", "7"]
    assert table.numbers("x").to_list() == [1 / 3, 1e-12]
    assert table.place(1) == "t.csv, row 7"


def test_no_sheet_is_lost_silently(save):
    cells = {"A1": ["run", "x"], "A2": ["a", 1]}
    with pytest.raises(InputError, match="sheets 'one' and 'two'"):
        read_table(save(workbook(one=cells, two=cells)))
    table = read_table(save(workbook(about={"A1": ["Read me"]}, two=cells)))
    assert table.omissions[0].items == ("t.csv, sheet 'about'",)


def test_bombs_are_refused(save, monkeypatch):
    with pytest.raises(InputError, match="cells"):
        read_table(save(workbook(far={"A1": ["x"], "ZZ1000000": [1]})))
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 2**20)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b" " * 2**22)
    for bomb in (gzip.compress(b"x\n" * 2**21, mtime=0), archive.getvalue()):
        with pytest.raises(InputError, match="limit"):
            read_table(save(bomb))


def test_nested_json_and_parquet_are_flattened(save):
    documents = [{"run": 7.0, "cause": {"id": 1}}, {"run": 8.5, "cause": {"id": 2}}]
    parquet = io.BytesIO()
    pl.DataFrame(documents).write_parquet(parquet)
    texts = ["\n".join(map(json.dumps, documents)), json.dumps(documents, indent=1)]
    for content in (*texts, parquet.getvalue()):
        table = read_table(save(content))
        assert table.texts("run").to_list() == ["7", "8.5"]
        assert table.numbers("cause.id").to_list() == [1, 2]
        assert header_names(table.path) == ["run", "cause.id"]
    assert [read_json_documents(save(text)) for text in texts] == [documents, documents]


def test_brackets_in_strings_are_not_nesting(save):
    document = {"x": '\\"' + "[" * 100}
    assert read_json_documents(save(json.dumps(document))) == [document]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_peek_never_cuts_a_character(save, encoding):
    path = save((CLEAN * 9).encode(encoding))
    for size in range(60, 140):
        assert peek(path, size)
        assert (CLEAN * 9).startswith(peek(path, size))
    assert peek(path.with_name("absent")) == ""


@given(
    records=st.lists(
        st.tuples(
            st.from_regex(r'[a-z][a-z ,;|"\n]{0,6}[a-z]', fullmatch=True),
            st.none() | st.floats(allow_nan=False, allow_infinity=False),
        ),
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from([[], ["Class A"], ["Class A, spring", "", ""]]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_tables_survive_a_round_trip(
    save, records, separator, mark, ending, quoting, title, encoding
):
    expected = [(f"0{i}", name, x) for i, (name, x) in enumerate([("ab", 0.5), *records])]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([title, ["run", "operator", "x"]])
    writer.writerows(
        (*ids, "" if x is None else repr(x).replace(".", mark)) for *ids, x in expected
    )
    assert rows(read_table(save(text.getvalue().encode(encoding)))) == expected


@pytest.mark.parametrize("first", ["", "# checked", "a,1", "a,1,"])
def test_a_short_first_row_does_not_narrow_the_table(save, first):
    rest = "b,2,late\nc,3\nd,4\n" if first != "a,1," else "b,2,late\n"
    table = read_table(save(f"run,x,label\n{first}\n{rest}"))
    assert table.frame["label"].drop_nulls().to_list() == ["late"]
