"""What one cell of text means: a number, a word, or nothing."""

import math
import re
import unicodedata

MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "<na>", "nat"})
MISSING_OR_SIGN = MISSING | {"?", "-"}
"""Among tokens, `?` and `-` are themselves. Anywhere else they mark a gap."""

_TRUTH = {"true": "1", "false": "0"}
_NEARLY_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\s?-?[0-9]+(?:[.,'\s][0-9]{3})*(?:[.,][0-9]+)?\s?[-%$€£)]?")


def tidy_name(name: str) -> str:
    """Names that look the same are the same."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def meaning(label: str) -> str:
    """`1`, `1.0` and `TRUE` are one class."""
    text = tidy_name(label)
    text = _TRUTH.get(text.lower(), text)
    try:
        number = float(text)
    except ValueError:
        return text
    whole = math.isfinite(number) and number.is_integer() and abs(number) < 2**53
    return str(int(number)) if whole and "_" not in text else text


def number_of(cell: str, decimal: str) -> float | None:
    """NaN for a missing cell, and None for one that is no number."""
    text = cell.strip().lower().replace("−", "-")
    if text in MISSING_OR_SIGN or text == "none":
        return math.nan
    if decimal == "," and "." in text:
        return None
    try:
        return float(_TRUTH.get(text, text).replace(decimal, "."))
    except ValueError:
        return None


def nearly_number(cell: str) -> bool:
    """Whether a cell is a number with another decimal mark, a mark between thousands, a currency or `%`."""
    return bool(_NEARLY_NUMBER.fullmatch(cell.strip()))
