"""The largest input that is read. `docs/input.md` states these figures."""

from praxigram.errors import InputError

MAX_BYTES = 2 * 2**30
MAX_MODEL_BYTES = 256 * 2**20
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_COLUMNS = 5_000
MAX_NESTING = 64
MAX_TAG_BYTES = 16 * 2**20
MAX_XES_EVENTS = 10_000_000

# Real tables pack up to about 30-fold, so a large file that packs far better is a bomb.
MAX_PACKING = 200
ALWAYS_UNPACKED = 64 * 2**20


def unpacked_limit(packed: int) -> int:
    """The most bytes that a packed file of this size may unpack to."""
    return min(MAX_BYTES, max(ALWAYS_UNPACKED, MAX_PACKING * packed))


def parquet_limit(packed: int) -> int:
    """The same for Parquet, which packs a column of equal values to almost nothing."""
    return max(4 * ALWAYS_UNPACKED, 5 * MAX_PACKING * packed)


def cell_limit(size: int) -> int:
    """The most cells in a text of this size. Only short rows have more cells than bytes."""
    return min(MAX_CELLS, size + ALWAYS_UNPACKED // 4)


def check_size(name: str, size: int, limit: int) -> None:
    """Refuse a file that holds more than `limit` bytes."""
    if size > limit:
        most = f"{limit / 2**20:,.0f} MB" if limit >= 2**20 else f"{limit:,} bytes"
        split = ", or split it into several unpacked files" if limit >= 2**20 else ""
        raise InputError(
            f"{name} holds more than {most} of data, which is the limit for it. "
            f"Check that it is the right file{split}."
        )


def check_shape(name: str, rows: int, columns: int, *, cells: int = MAX_CELLS) -> None:
    """Refuse a table that is too wide, or has too many cells."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep only the columns that you need."
        )
    if rows * columns > cells:
        raise InputError(
            f"{name} spans {rows:,} rows and {columns:,} columns, and the limit is "
            f"{cells:,} cells. Remove empty rows and stray cells, or split it."
        )
