"""Names that are paths, such as `tickets["T-17"].owner`. Each path has one spelling, which is its name."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from closurekit._facts.values import string_text

_STEP = re.compile(r'\.?([^.\[]+)|\[([0-9]+)\]|\[("(?:[^"\\]|\\.)*+")\]')


@lru_cache(4096)
def path_step(part: str | int) -> str:
    """`.name`, `["any text"]` or `[3]`."""
    if isinstance(part, int):
        return f"[{part}]"
    name = unicodedata.normalize("NFC", part)
    return f".{name}" if name.isidentifier() and "·" not in name else f"[{string_text(name)}]"


def path_text(parts: Iterable[str | int]) -> str:
    """The name for these keys and indices."""
    return "".join(map(path_step, parts)).removeprefix(".")


def path_parts(name: str) -> list[str | int]:
    """The keys and indices of a well-formed path, however it is spelled."""
    return [word or (int(index) if index else json.loads(key)) for word, index, key in _STEP.findall(name)]
