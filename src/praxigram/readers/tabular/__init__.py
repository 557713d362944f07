"""The one reader of tables: delimited text, Parquet, JSON Lines and workbooks."""

from praxigram.readers.tabular.content import peek, read_text, remembering_heads
from praxigram.readers.tabular.documents import read_json_documents
from praxigram.readers.tabular.load import header_names, read_many, read_table, read_tables
from praxigram.readers.tabular.table import Table, stack_tables

__all__ = [
    "Table",
    "header_names",
    "peek",
    "read_json_documents",
    "read_many",
    "read_table",
    "read_tables",
    "read_text",
    "remembering_heads",
    "stack_tables",
]
