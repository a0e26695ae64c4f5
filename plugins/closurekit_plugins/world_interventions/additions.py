"""Interventions that add sentences. The core stays as it is, and so do the facts and the allowance."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

from closurekit import InputError
from closurekit.sdk import (
    Sentence,
    World,
    WorldIntervention,
    draw_names,
    redundant_facts,
    sentences_of,
    tell,
    tell_note,
    with_sentences,
)
from closurekit_plugins.world_interventions.reading import closure_of, generated_kind, named_in_text, words_in

T = TypeVar("T")

ADDED = 3

# Each looks like a fact, with a name and a number, and says nothing of how many there are.
_ASIDES = (
    "We keep the {name} on shelf {number}.",
    "The label for the {name} is on page {number}.",
    "Someone dusted the {name} on day {number}.",
    "Look for the {name} in aisle {number}.",
    "A photo of the {name} hangs in room {number}.",
    "The van with the {name} came by route {number}.",
    "We moved the {name} away from door {number}.",
    "Ask about the {name} at counter {number}.",
)
_CHAT = (
    "User: I have {number} old emails about the {name} somewhere.",
    "User: We talked about the {name} for {number} minutes last week.",
    "Assistant: The {name} is item {number} in my notes.",
    "User: There is a line about the {name} on slide {number}.",
    "Assistant: A search for the {name} turns up {number} files.",
)


class Distractors(WorldIntervention):
    """Adds sentences that hold a name and a number, but state no quantity."""

    name = "distractors"
    equations_only = False

    def apply(self, world: World, rng: Random) -> tuple[World, Mapping[str, str]]:
        names: Sequence[str] = closure_of(world).names
        try:
            named_in_text(world, names)
        except InputError:  # a mention would give away a name that the text withholds
            names = draw_names(ADDED, rng, avoid=words_in(world.source))
        asides = sorted(_CHAT if generated_kind(world) == "notes" else _ASIDES, key=lambda _: rng.random())[
            :ADDED
        ]
        texts = [
            aside.format(name=_pick(names, rng).replace("_", " "), number=_pick(range(2, 41), rng))
            for aside in asides
        ]
        return _with_added(world, [Sentence(text=text) for text in texts], rng), {}


class Redundant(WorldIntervention):
    """Adds sentences with values and differences that the facts already determine, or that repeat one."""

    name = "redundant"
    equations_only = False

    def apply(self, world: World, rng: Random) -> tuple[World, Mapping[str, str]]:
        if kind := generated_kind(world):
            return _with_repeats(world, kind, rng), {}
        closure = closure_of(world)
        named_in_text(world, closure.names)
        said = [sentence.fact for sentence in sentences_of(world) or () if sentence.fact]
        said = [fact for fact in said if fact not in world.superseded]
        stated = closure_of(world, said).facts if said else closure.facts
        if any(fact.kind in ("date", "deadline") for fact in closure.facts):
            raise InputError("the wordings tell counts of things, and these facts hold a date")
        if not (facts := redundant_facts(closure.values, stated, ADDED, rng)):
            raise InputError("the facts determine no further whole value or difference from 2 to state")
        return _with_added(world, [Sentence(text=tell(fact, rng), fact=str(fact)) for fact in facts], rng), {}


def _with_repeats(world: World, kind: str, rng: Random) -> World:
    """Where few values follow from the facts, some are said again later on."""
    told = list(sentences_of(world) or ())
    for old in sorted((sentence for sentence in told if sentence.core), key=lambda _: rng.random())[:ADDED]:
        [fact] = closure_of(world, [str(old.fact)]).facts
        notes = kind == "notes"
        text = tell_note(str(old.fact), rng, purpose="reminder") if notes else tell(fact, rng, avoid=old.text)
        told.insert(_pick(range(told.index(old) + 1, len(told) + 1), rng), Sentence(text=text, fact=old.fact))
    return with_sentences(world, told)


def _with_added(world: World, added: list[Sentence], rng: Random) -> World:
    """Anywhere among listed sentences. Free text is not cut into, since its sentences may lean on others."""
    listed = sentences_of(world)
    if listed is None:
        return replace(world, source=" ".join([*(sentence.text for sentence in added), world.source]))
    told = list(listed)
    for sentence in added:
        told.insert(_pick(range(len(told) + 1), rng), sentence)
    return with_sentences(world, told)


def _pick(options: Sequence[T], rng: Random) -> T:
    """Unlike `choice`, this draws the same on every version of Python."""
    return options[int(rng.random() * len(options))]
