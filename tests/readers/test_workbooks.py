"""What a workbook shows beyond its cells: merged ranges, hidden parts and its calendar."""

from datetime import datetime

import pytest
import xlsxwriter

from praxigram import InputError, read
from praxigram.readers.tabular import read_table


def save(path, rows, *, merged=(), left=0, style=None, more=lambda book, sheet: None, **options):
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet("now")
        for top, first, bottom, last in merged:
            sheet.merge_range(top, first + left, bottom, last + left, "")
        for number, row in enumerate(rows):
            sheet.write_row(number, left, row, book.add_format({"num_format": style or "General"}))
        more(book, sheet)
    return path


@pytest.mark.parametrize("left", [0, 2])
def test_a_merged_value_holds_for_every_cell_that_it_spans(tmp_path, left):
    rows = [
        ["Class A"],
        ["operator", "trial", "speed", "errors"],
        *(["ann", 1, 5, 2], [None, 2, 7], [None, 3, 8, 1]),
        *([None, 1, 9, 1], ["bob", 1, 4, 0], []),
        ["Mean", None, 6.6, 2.2],
    ]
    merged = [(0, 0, 0, 3), (2, 0, 4, 0), (3, 2, 3, 3), (8, 0, 8, 1)]
    merged += [(6, column, 7, column) for column in range(4)]
    table = read_table(save(tmp_path / "a.xlsx", rows, merged=merged, left=left))
    assert table.frame.rows() == [
        *(("ann", "1", "5", "2"), ("ann", "2", "7", "7"), ("ann", "3", "8", "1")),
        *((None, "1", "9", "1"), ("bob", "1", "4", "0")),
    ]
    assert [omission.code for omission in table.omissions] == ["footer_row"]


def test_a_header_of_two_rows(tmp_path):
    rows = [["operator", "Pre", None, "Post"], [None, "speed", "age", "speed", "errors"]]
    rows += [["ann", 1, 2, 3, 4], ["bob", 5, 6, 7, 8]]
    path = save(tmp_path / "a.xlsx", rows, merged=[(0, 0, 1, 0), (0, 1, 0, 2), (0, 3, 0, 4)])
    assert read_table(path).frame.columns == [
        "operator",
        "Pre speed",
        "age",
        "Post speed",
        "errors",
    ]


RUNS = [["run", "grade", "speed"], ["a", 1, 5], ["b", 2, 6]]


@pytest.mark.parametrize("how", ["hide", "very_hidden"])
def test_a_hidden_sheet_is_left_out_and_listed_once(tmp_path, how):
    def more(book, _):
        for name, run in (("old", "c"), ("later", "d")):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, RUNS[0])
            sheet.write_row(1, 0, [run, 3, 7])
            sheet.write_row(2, 0, [run * 2, 3, 7])
        getattr(book.get_worksheet_by_name("old"), how)()

    study = read(save(tmp_path / "a.xlsx", RUNS, more=more))
    assert study.runs["run"].to_list() == ["a", "b", "d", "dd"]
    assert [(o.code, o.items) for o in study.omissions] == [
        ("hidden_sheet", ("a.xlsx, sheet 'old'",))
    ]


def test_a_workbook_whose_only_table_is_hidden_says_so(tmp_path):
    def more(book, sheet):
        book.add_worksheet("blank").activate()
        sheet.hide()

    with pytest.raises(InputError, match="Unhide 'now'"):
        read(save(tmp_path / "a.xlsx", RUNS, more=more))


def test_hidden_rows_and_columns_count_and_are_noted(tmp_path):
    def more(_, sheet):
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column(3, 3, options={"hidden": True})

    study = read(save(tmp_path / "a.xlsx", RUNS, more=more, left=1))
    assert study.runs["speed"].to_list() == [5, 6]
    assert [note.split(". ")[0] for note in study.notes] == [
        "a.xlsx is read with its 1 hidden row (3)",
        "a.xlsx is read with its 1 hidden column ('speed')",
    ]


@pytest.mark.parametrize("date_1904", [False, True])
def test_times_mean_the_same_in_either_calendar(tmp_path, date_1904):
    path, seconds = tmp_path / "a.xlsx", [65.25, 3600, 90_000, 61 * 86_400, 400 * 86_400]
    rows = [["run", "duration", "when"]]
    rows += [[f"r{s}", s / 86_400, datetime(2025, 3, 1, 9)] for s in seconds]
    runs = read(save(path, rows, style="[h]:mm:ss", date_1904=date_1904)).runs
    assert runs["duration"].to_list() == seconds
    assert runs["when"][0] == "2025-03-01 09:00:00"
    with pytest.raises(InputError, match="row 7: '-6:00:00'"):
        read(save(path, [*rows, ["x", -0.25]], style="[h]:mm:ss", date_1904=date_1904))
