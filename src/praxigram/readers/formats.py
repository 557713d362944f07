"""The formats, in the order in which they are offered the files."""

from praxigram.readers import dwr, openmatb
from praxigram.readers.protocol import Format

LOG_FORMATS: dict[str, Format] = {"dwr": dwr, "openmatb": openmatb}

NATIVE = "native"
"""The tidy tables, which come last and account for every file that no log format claims."""

FORMATS = (*LOG_FORMATS, NATIVE)
