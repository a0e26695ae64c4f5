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
    with_sentences,
)
from closurekit_plugins.world_interventions.reading import closure_of, named_in_text, words_in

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


class Distractors(WorldIntervention):
    """Adds sentences that hold a name and a number, but state no quantity."""

    name = "distractors"

    def apply(self, world: World, rng: Random) -> tuple[World, Mapping[str, str]]:
        names: Sequence[str] = closure_of(world.facts).names
        try:
            named_in_text(world, names)
        except InputError:  # a mention would give away a name that the text withholds
            names = draw_names(ADDED, rng, avoid=words_in(world.source))
        asides = sorted(_ASIDES, key=lambda _: rng.random())[:ADDED]
        texts = [
            aside.format(name=_pick(names, rng).replace("_", " "), number=_pick(range(2, 41), rng))
            for aside in asides
        ]
        return _with_added(world, [Sentence(text=text) for text in texts], rng), {}


class Redundant(WorldIntervention):
    """Adds sentences with values and differences that the facts already determine."""

    name = "redundant"

    def apply(self, world: World, rng: Random) -> tuple[World, Mapping[str, str]]:
        closure = closure_of(world.facts)
        named_in_text(world, closure.names)
        said = [sentence.fact for sentence in sentences_of(world) or () if sentence.fact]
        stated = closure_of(said).facts if said else closure.facts
        if not (facts := redundant_facts(closure.values, stated, ADDED, rng)):
            raise InputError("the facts determine no further whole value or difference from 2 to state")
        return _with_added(world, [Sentence(text=tell(fact, rng), fact=str(fact)) for fact in facts], rng), {}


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
