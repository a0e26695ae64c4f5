"""Every sentence that the generator can write about some names, for readers of generated worlds."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain

from closurekit._errors import InputError
from closurekit._worlds.names import is_counted
from closurekit._worlds.notes import PURPOSES, VALUE_PATTERNS, messages_for
from closurekit._worlds.notes_wordings import CLOSINGS, FORMS, OPENINGS, REPLIES, SMALL_TALK
from closurekit._worlds.notes_words import sort_of
from closurekit._worlds.wordings import SEEN_WORDINGS, TIMES, UNSEEN_WORDINGS

_EQUATIONS = {
    "value": "{a} = {v}",
    "more": "{a} = {b} + {v}",
    "fewer": "{a} = {b} - {v}",
    "multiple": "{a} = {v}*{b}",
    "sum": "{a} = {b} + {c}",
}


@dataclass(frozen=True)
class Wording:
    """A sentence with slots: `{a}`, `{b}` and `{c}` for different names, and `{v}` for a value."""

    text: str
    fact: str | None = None
    """What it states, with the same slots. None for small talk."""
    names: frozenset[str] = frozenset()
    """The names that its slots can hold. The text has spaces for their underscores."""
    value: str = ""
    """A regular expression for the values that `{v}` can hold."""
    corrects: bool = False
    """True if it supersedes an earlier fact of the same shape about `{a}`."""


def wordings_of(names: Collection[str]) -> list[Wording]:
    """The wordings, held-out ones too, of generated worlds with these names. Others raise InputError."""
    if all(map(is_counted, names)):
        return list(_counting(frozenset(names)))
    if all(map(sort_of, names)):
        return list(_conversing(names))
    odd = next((name for name in names if not is_counted(name) and not sort_of(name)), None)
    reason = f"none has the name `{odd[:60]}`" if odd else "none has these names together"
    raise InputError(f"only the wordings of worlds from `closurekit worlds` are known, and {reason}")


def _counting(names: frozenset[str]) -> Iterator[Wording]:
    for kind, fact in _EQUATIONS.items():
        for text in (*SEEN_WORDINGS[kind], *UNSEEN_WORDINGS[kind]):
            in_digits = text.replace("{times}", "{v} times").replace("{n}", "{v}")
            yield Wording(in_digits, fact, names, "[2-9]|[1-9][0-9]+")
            for number, words in TIMES.items() if "{times}" in text else ():
                yield Wording(text.replace("{times}", words), fact.replace("{v}", str(number)), names)


def _conversing(names: Collection[str]) -> Iterator[Wording]:
    for key, form in FORMS.items():
        fitting = frozenset(name for name in names if sort_of(name) == form.sort)
        value = VALUE_PATTERNS.get(form.value or "", "")
        for purpose in PURPOSES:
            for text in messages_for(key, purpose):
                yield Wording(text, form.fact, fitting, value, purpose == "correction")
    yield from map(Wording, chain(REPLIES, *OPENINGS, *SMALL_TALK, *CLOSINGS))
