"""Patterns of paths and of column names: globs in which `{name}` takes a value.

They are matched by Polars, whose regular expressions never backtrack, and only against names that
are already in the input. So no pattern takes long, and none leads outside the input.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath
from unicodedata import normalize

import polars as pl

from praxigram.wording import quoted

_LONGEST = 1_000
_IN_COLUMNS = re.compile(r"\{[^{}/]++\}|\*")
_IN_PATHS = re.compile(rf"\*\*/|\*\*|\?|\[!?[\w-]++\]|{_IN_COLUMNS.pattern}")
_WILD = {"**/": "(?:.*/)?", "**": ".*?", "?": "[^/]"}
_NUMBERED = re.compile(r"(\D*+)(\d++)")
_TRIAL_WORD = re.compile(
    r"(?i)(.*?)((?:try|trial|attempt|session|sess?|run|rep|day|week|round|block|visit|flight)-?)(\d+)"
)
_FACTORS = ("condition", "cond", "group", "cohort")
_DATE = re.compile(r"(?:19|20)\d\d-?\d\d-?\d\d.*")


def check_file_pattern(pattern: str) -> str:
    """A pattern of files as it is matched, or a `ValueError` that says what is wrong with it."""
    plain = pattern.replace("\\", "/").removeprefix("./")
    if plain.startswith(("/", "~/")) or plain[1:3] == ":/" or ".." in plain.split("/"):
        raise ValueError(
            f"{quoted(pattern)} leads outside the input. Give a path within the input folder, "
            "such as logs/*.csv."
        )
    if set("{}") & set(_IN_PATHS.sub("", plain)) or len(plain) > _LONGEST:
        raise ValueError(f"{quoted(pattern)} is no pattern. Close each brace, as in {{operator}}.")
    if "}{" in plain:
        raise ValueError(f"in {quoted(pattern)}, nothing says where one name ends. Part the two.")
    if listing := next((name for name in placeholders(plain) if "," in name), None):
        raise ValueError(f"{quoted(listing)} is no column's name. List several patterns in [ ].")
    return plain


def placeholders(pattern: str) -> list[str]:
    """The names in braces, each once."""
    found = (token[1:-1].strip() for token in _IN_COLUMNS.findall(pattern) if token != "*")
    return list(dict.fromkeys(found))


def captures(pattern: str, names: Sequence[str], *, paths: bool) -> dict[str, dict[str, str]]:
    """The names that match, in any letter case, each with the values of the placeholders.

    A placeholder takes as little as it can, unless taking more leaves a number for the trial.

    Examples
    --------
    >>> captures("{operator}_{trial}.csv", ["ann_lee_2.csv", "notes.txt"], paths=True)
    {'ann_lee_2.csv': {'operator': 'ann_lee', 'trial': '2'}}
    """
    texts = pl.Series(names, dtype=pl.String).str.normalize("NFC")
    keys = placeholders(pattern)

    def taken(repeat: str) -> list[tuple[str | None, ...]]:
        regex = _regex(normalize("NFC", pattern)[:_LONGEST], repeat, paths=paths)
        return texts.str.extract_groups(regex).struct.unnest().rows()

    try:
        rows = taken("+?")
    except pl.exceptions.PolarsError:  # A range such as [z-a].
        return {}
    if "trial" in keys and len(keys) > 1:
        at = keys.index("trial") + 1
        rows = [
            most if (most[at] or "").isdecimal() and not (least[at] or "").isdecimal() else least
            for least, most in zip(rows, taken("+"), strict=True)
        ]
    return {
        name: dict(zip(keys, map(str, row[1:]), strict=True))
        for name, row in zip(names, rows, strict=True)
        if row[0] is not None
    }


def _regex(pattern: str, repeat: str, *, paths: bool) -> str:
    letter, seen, parts, end = "[^/]" if paths else ".", set[str](), [], 0
    for token in (_IN_PATHS if paths else _IN_COLUMNS).finditer(pattern):
        parts.append(pl.escape_regex(pattern[end : token.start()]))
        text, end = token[0], token.end()
        if text.startswith("["):
            parts.append(f"(?:{text.replace('[!', '[^/')}|{pl.escape_regex(text)})")
        elif text.startswith("{") and text[1:-1].strip() not in seen:
            seen.add(text[1:-1].strip())
            parts.append(f"({letter}{repeat})")
        else:
            parts.append(_WILD.get(text, f"{letter}*?"))
    return f"(?is)^({''.join(parts)}{pl.escape_regex(pattern[end:])})$"


def pattern_of(paths: Sequence[str], wanted: Sequence[str]) -> str | None:
    """A pattern that these paths fit, with a guess at which parts are the `wanted` columns.

    None if they differ in depth or in kind.

    Examples
    --------
    >>> pattern_of(["logs/ann_lee_try1.csv", "logs/bo_try2.csv"], ["operator", "task", "trial"])
    'logs/{operator}_try{trial}.csv'
    """
    suffixes = {PurePosixPath(path.removesuffix(".gz")).suffix.lower() for path in paths}
    packed = {path.endswith(".gz") for path in paths}
    if len(suffixes) > 1 or len(packed) > 1 or len({path.count("/") for path in paths}) > 1:
        return None
    if len(paths) == 1:
        return _literal(paths[0])
    suffix = suffixes.pop() + ".gz" * packed.pop()
    levels = zip(*(path[: len(path) - len(suffix)].split("/") for path in paths), strict=True)
    fields = [_fields(level) for level in levels]
    flat = [values for level in fields for values in level]
    words = iter(_placeholders(flat, list(wanted)))
    return "/".join("".join(next(words) for _ in level) for level in fields) + suffix


def _literal(text: str) -> str:
    return re.sub(r"[{}*\\]", "?", text)


def _fields(names: Sequence[str]) -> list[tuple[str, ...]]:
    """Cut names at the separators that they share, from the right where some have more."""
    for separator in "_ -.":
        if cuts := min(name.count(separator) for name in names):
            if separator == "-" and all(_DATE.fullmatch(name) for name in names):
                break
            starts = Counter(name.partition(separator)[0] for name in names)
            if len(starts) == 1:
                pieces = [name.split(separator, 1) for name in names]
            else:
                pieces = [name.rsplit(separator, cuts) for name in names]
            first, *rest = map(_fields, zip(*pieces, strict=True))
            return [*first, *(field for part in rest for field in ((separator,), *part))]
    found = [match for name in names if (match := _TRIAL_WORD.fullmatch(name[-200:]))]
    if len(found) == len(names) and all(match[1] for match in found):
        return [tuple(m[1] for m in found), tuple(m[2] + m[3] for m in found)]
    return [tuple(names)]


def _placeholders(fields: Sequence[tuple[str, ...]], wanted: list[str]) -> list[str]:
    words = [_literal(values[0]) if len(set(values)) == 1 else "*" for values in fields]

    def claim(at: int, name: str, prefix: str = "") -> None:
        if name in wanted and f"{{{name}}}" not in "".join(words):
            words[at] = f"{_literal(prefix)}{{{name}}}"

    prefixes = [_shared_prefix(values) for values in fields]
    varying = [at for at, word in enumerate(words) if word == "*"]
    for at, prefix in enumerate(prefixes):
        before = fields[at - 2][0] + fields[at - 1][0].strip("_ .") if at > 1 and not prefix else ""
        counted = prefix is not None and _TRIAL_WORD.fullmatch(f"{prefix or before}0")
        word = fields[at - 2][0].lower() if at in varying and at > 1 and wanted else ""
        if word in _FACTORS and f"{{{word}}}" not in words:
            words[at] = f"{{{word}}}"
        elif counted and not counted[1] and set(varying) - {at}:
            claim(at, "trial", prefix or "")
    for at in (at for at in varying if words[at] == "*"):
        if all(_DATE.fullmatch(value) for value in fields[at]):
            claim(at, "trial")
        elif not any(word in "".join(words) for word in ("{operator}", "{id}")):
            claim(at, "id" if "id" in wanted else "operator")
        elif prefixes[at] is not None and max(map(len, fields[at])) <= len(prefixes[at] or "") + 3:
            claim(at, "trial" if len(prefixes[at] or "") < 2 else "task", "")
        elif prefixes[at] is None:
            claim(at, "task")
    return words


def _shared_prefix(values: Sequence[str]) -> str | None:
    """What comes before the number, if each value is the same text and then a number."""
    found = {match[1] if (match := _NUMBERED.fullmatch(value)) else None for value in set(values)}
    return found.pop() if len(found) == 1 else None
