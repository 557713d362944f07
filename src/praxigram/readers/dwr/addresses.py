"""Keep the network addresses in DWR's logs out of everything that the reader returns."""

import re

import polars as pl

_IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
_IPV6 = r"(?:(?:[0-9a-f]{1,4}:){3}|(?:[0-9a-f]{1,4}:){0,2}[0-9a-f]{0,4}::)[0-9a-f:.]*"
_ADDRESS = f"(?i){_IPV6}|{_IPV4}"


def mask_addresses(text: str) -> str:
    """Hide every IPv4 and IPv6 address in a message.

    >>> mask_addresses("line 3: '203.0.113.7', '2001:db8::7' or '::ffff:203.0.113.7' at 12:58:54")
    "line 3: '[address]', '[address]' or '[address]' at 12:58:54"
    """
    return re.sub(_ADDRESS, "[address]", text)


def unless_address(text: pl.Expr) -> pl.Expr:
    """Null for a cell that holds an address, as one does when a row's cells have slipped."""
    return pl.when(~text.str.contains(_ADDRESS)).then(text)
