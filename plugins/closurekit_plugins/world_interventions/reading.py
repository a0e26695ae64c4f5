"""Where a world's text names its quantities, and which of its sentences states which fact."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import closurekit
from closurekit import InputError
from closurekit.sdk import Closure, Sentence, World, sentences_of

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_ENGLISH_WORDS = ("a", "i")


def closure_of(world: World, facts: Sequence[str] | None = None) -> Closure:
    """Of the world's facts, or of others in its language."""
    if world.data is not None:
        raise InputError("the source is data, and only prose can be retold")
    return closurekit.closure("\n".join(world.facts if facts is None else facts), world.language)


def generated_kind(world: World) -> str | None:
    """`open` or `notes` for a generated world of that kind, while it lists its sentences."""
    made_by = world.extra.get("generator")
    return made_by.get("kind") if isinstance(made_by, dict) and sentences_of(world) else None


def names_in(world: World, sentence: Sentence) -> tuple[str, ...]:
    return closure_of(world, [sentence.fact]).names if sentence.fact else ()


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


class Mentions:
    """Finds names as whole words: as they are, with spaces for underscores, or opening with a capital."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = {
            spelling[0].upper() + spelling[1:]: name for name in names for spelling in _spellings(name)
        }
        self._names |= {spelling: name for name in names for spelling in _spellings(name)}
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        # A digit may come before a name, as in `2x`; an apostrophe may not, as in `it's`.
        self._pattern = re.compile(rf"(?<![^\W\d])(?<!\w['’])(?:{longest_first})(?!\w)")

    def within(self, text: str) -> frozenset[str]:
        return frozenset(self._names[spelling] for spelling in self._pattern.findall(text))

    def replaced(self, text: str, renaming: Mapping[str, str]) -> str:
        def new(match: re.Match[str]) -> str:
            name = self._names[match[0]]
            spelling = renaming[name].replace("_", " ")
            return spelling if match[0] in _spellings(name) else spelling.capitalize()

        return self._pattern.sub(new, text)


def _spellings(name: str) -> list[str]:
    return [name, name.replace("_", " ").strip() or name]


def named_in_text(world: World, names: Sequence[str]) -> Mentions:
    """Raises InputError unless the text calls each quantity by the name that the facts give it."""
    mentions = Mentions(names)
    if unnamed := sorted(set(names) - mentions.within(world.source)):
        raise InputError(f"the source never says `{unnamed[0]}`; it must use the names in the facts")
    if unclear := [name for name in names if name.lower() in _ENGLISH_WORDS]:
        raise InputError(f"the name `{unclear[0]}` cannot be told from the English word; choose a longer one")
    return mentions


def sentences(world: World) -> list[Sentence]:
    """The world's own list of sentences, or else one read off a text that gives each fact a sentence.

    A sentence that names just the quantities of a fact leans on no other, so it can be moved or reworded.
    Raises InputError for any other text, where a pronoun or a fact told in parts could lose its meaning.
    """
    if listed := sentences_of(world):
        return list(listed)
    closure = closure_of(world)
    if world.superseded:
        raise InputError("a text with corrections needs a `sentences` field that matches it")
    try:
        return _matched(world, closure)
    except InputError as error:
        raise InputError(f"{error}, or the world needs a `sentences` field that matches its text") from error


def _matched(world: World, closure: Closure) -> list[Sentence]:
    mentions = named_in_text(world, closure.names)
    untold = defaultdict(list)
    for fact in reversed(closure.facts):
        untold[frozenset(fact.names)].append(str(fact))
    core, told = _split(world.core)[::-1], []
    for text in _split(world.source):
        names, in_core = mentions.within(text), core[-1:] == [text]
        if in_core:
            core.pop()
        if names and (text.endswith("?") or not in_core):
            told.append(Sentence(text=text, core=in_core))
        elif untold[names]:
            told.append(Sentence(text=text, fact=untold[names].pop(), core=True))
        else:
            raise InputError(f"{text[:60]!r} must name just the quantities of one fact")
    if core:
        raise InputError("the core must be made of whole sentences of the source")
    if left := [fact for facts in untold.values() for fact in facts]:
        raise InputError(f"`{left[0][:60]}` must have a sentence of its own")
    return told


def _split(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]
