"""The values that are not plain numbers: symbols, and dates, which stand for their day numbers.

A symbol is held as its JSON text in one spelling, so equal symbols are equal strings.
"""

import re
import unicodedata
from datetime import date
from json.encoder import encode_basestring

from closurekit._errors import InputError

KEYWORDS = frozenset({"true", "false", "null"})
LAST_DAY = date.max.toordinal()

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_SURROGATE = re.compile("[\ud800-\udfff]")


def day_number(text: str) -> int | None:
    """The day that `text` names as YYYY-MM-DD, or None if it names none."""
    if len(text) != 10 or not _DATE.fullmatch(text):
        return None
    try:
        return date.fromisoformat(text).toordinal()
    except ValueError:
        return None


def string_text(text: str) -> str:
    """A text in NFC and in double quotes. Half a surrogate pair stays escaped, so that it can be printed."""
    if text.isascii():
        return encode_basestring(text)
    quoted = encode_basestring(unicodedata.normalize("NFC", text))
    return _SURROGATE.sub(lambda half: f"\\u{ord(half[0]):04x}", quoted)


def symbol_text(value: object) -> str:
    if isinstance(value, str):
        return string_text(value)
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, list | dict) and not value:
        return "[]" if isinstance(value, list) else "{}"
    expected = "an int, a Fraction, a date, a text, True, False, None, [] or {}"
    raise InputError(f"a fact's value is {expected}, not {type(value).__name__}")
