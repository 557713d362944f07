"""The one reader of tables: delimited text, Parquet, JSON Lines and workbooks."""

from praxigram.readers.tabular.content import peek, read_text
from praxigram.readers.tabular.documents import read_json_documents
from praxigram.readers.tabular.load import header_names, read_table, read_tables
from praxigram.readers.tabular.table import Table

__all__ = [
    "Table",
    "header_names",
    "peek",
    "read_json_documents",
    "read_table",
    "read_tables",
    "read_text",
]
