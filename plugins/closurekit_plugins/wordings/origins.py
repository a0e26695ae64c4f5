"""Every way in which deleting words from one of the generator's sentences leaves a given fragment."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from closurekit import InputError
from closurekit.sdk import Wording, wordings_of

# Token droppers space a date's hyphens out, or drop them. Ignoring commas and case only adds origins.
_DATE = re.compile(r"\b([0-9]{4})[ -]+([0-9]{2})[ -]+([0-9]{2})\b")
_TOKEN = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}\b|[^\W_]+|[.\n]")
_WORD_OR_SLOT = re.compile(r"\{\w\}|\w+")
_PIECE_OF_A_DATE = re.compile("[0-9]{2}|[0-9]{4}")


class Origin(NamedTuple):
    """A wording that could have left a fragment, and what the fragment keeps of its slots."""

    wording: Wording
    slots: dict[str, str]

    @property
    def fact(self) -> str | None:
        """What the sentence stated. None for small talk, and where a name or the value is gone."""
        wording = self.wording
        for slot in re.findall(r"\{(\w)\}", wording.fact or ""):
            if slot not in self.slots or (slot != "v" and self.slots[slot] not in wording.names):
                return None
        return wording.fact and wording.fact.format(**self.slots)


class _Place(NamedTuple):
    """One word of a wording: the slot that it is part of, if any, and the test for a word that fills it."""

    slot: str | None
    holds: Callable[[str], object]


class Origins:
    """The generator's wordings for one world's names."""

    def __init__(self, names: Sequence[str]) -> None:
        self._wordings = wordings_of(names)
        self.correctable = {(one.fact, one.value) for one in self._wordings if one.corrects}
        """The shapes of fact, each with its sort of value, that a later sentence can supersede."""
        self._name_words = {word for name in names for word in name.split("_")}
        values = {wording.value for wording in self._wordings if wording.value}
        self._value = re.compile("|".join([*sorted(values), "[0-9]+"]))
        self._having: dict[str, set[int]] = defaultdict(set)
        self._places: dict[int, list[_Place]] = {}
        first, later = set(), set()
        for number, wording in enumerate(self._wordings):
            words = _WORD_OR_SLOT.findall(wording.text)
            first.add(words[0])
            later.update(words[1:])
            for word in words:
                self._having[word.lower()].add(number)
        self._openers = first - later

    def fragments(self, text: str) -> list[list[str]]:
        """The words of each sentence. One ends at a full stop, or before a word that only opens sentences."""
        found: list[list[str]] = [[]]
        for token in _TOKEN.findall(_DATE.sub(r"\1-\2-\3", text)):
            if token in (".", "\n") or token in self._openers:
                found.append([])
            if token not in (".", "\n"):
                found[-1].append(self._known(token))
        return [words for words in found if words]

    def _known(self, word: str) -> str:
        """A name or a value as the facts spell it, and any other word in lower case."""
        for spelling in word.lower(), word.capitalize(), word.upper():
            if self._fills_a_slot(spelling) or spelling in self._having:
                return spelling
        raise InputError(
            f"the text says `{word[:40]}`, which no generated world with these names does; "
            "`wordings` reads only a source with words deleted, so use a model as the reader"
        )

    def of(self, words: Sequence[str]) -> Iterator[Origin]:
        numbers = set(range(len(self._wordings)))
        for word in words:
            if not self._fills_a_slot(word):
                numbers &= self._having[word]
        for number in sorted(numbers):
            wording = self._wordings[number]
            if number not in self._places:
                self._places[number] = list(_places(wording))
            for filled in _fillings(words, self._places[number]):
                slots: dict[str, str] = {}
                for slot, word in filled:
                    if slot:
                        slots[slot] = f"{slots[slot]}_{word}" if slot in slots else word
                named = [name for name in slots.values() if name in wording.names]
                if len(set(named)) == len(named):
                    yield Origin(wording, slots)

    def _fills_a_slot(self, word: str) -> bool:
        return word in self._name_words or bool(self._value.fullmatch(word))


def _places(wording: Wording) -> Iterator[_Place]:
    for word in _WORD_OR_SLOT.findall(wording.text):
        if word == "{v}":
            yield _Place("v", re.compile(wording.value).fullmatch)
            if re.fullmatch(wording.value, "2027-01-01"):
                yield from [_Place(None, _PIECE_OF_A_DATE.fullmatch)] * 3
        elif word.startswith("{"):
            # `red apples` may be all that is left of `red pears than blue apples`, so each word has a place.
            parts = [name.rpartition("_") for name in wording.names]
            yield _Place(word[1], {first for first, _, _ in parts}.__contains__)
            yield _Place(word[1], {last for _, _, last in parts}.__contains__)
        else:
            yield _Place(None, word.lower().__eq__)


def _fillings(words: Sequence[str], places: Sequence[_Place]) -> Iterator[list[tuple[str | None, str]]]:
    """Each way to put the words into places, in order, as (slot, word)."""
    if not words:
        yield []
        return
    for at in range(len(places) - len(words) + 1):
        if places[at].holds(words[0]):
            for rest in _fillings(words[1:], places[at + 1 :]):
                yield [(places[at].slot, words[0]), *rest]
