"""The words of a text, and whether it is its source with words deleted."""

import re
import unicodedata

_WORD = re.compile(r"[^\W_]+")

_COUNTING = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty
"""
NUMBER_WORDS = {word: str(number) for number, word in enumerate(_COUNTING.split())}
NUMBER_WORDS |= {"twice": "2", "double": "2", "thrice": "3", "triple": "3", "dozen": "12"}


def words(text: str) -> list[str]:
    """Runs of letters and digits, in one case. Token droppers respace punctuation, so it is left out."""
    return _WORD.findall(unicodedata.normalize("NFC", text).casefold())


def as_deletion(text: str, source: str) -> str | None:
    """The text if its words are some of the source's, in order, and otherwise None.

    A cut at a size may have split the last word. That piece is taken off, since it is no word of the source.
    """
    *kept, last = words(text) or [""]
    rest = iter(words(source))
    if not all(word in rest for word in kept):
        return None
    ends = {word for word in rest if word.startswith(last)}
    if not last or last in ends:
        return text
    return text[: max(word.start() for word in _WORD.finditer(text))] if ends else None
