"""Interventions that tell the same facts another way.

New names and wordings come from the pools that training worlds never use. Others from the same pools
would give one more world like those a model was trained on, and so hide what it had learnt by heart.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from random import Random

from closurekit import InputError
from closurekit.sdk import (
    Fact,
    Sentence,
    World,
    WorldIntervention,
    draw_names,
    sentences_of,
    tell,
    with_sentences,
)
from closurekit_plugins.world_interventions.reading import closure_of, named_in_text, sentences, words_in


class Unchanged(WorldIntervention):
    """Changes nothing, so any effect is the encoder's own noise."""

    name = "no-op"
    control = True

    def apply(self, world: World, rng: Random) -> tuple[World, Mapping[str, str]]:
        return world, {}


class Names(WorldIntervention):
    """Gives every quantity a held-out name."""

    name = "names"

    def apply(self, world: World, rng: Random) -> tuple[World, Mapping[str, str]]:
        closure, words = closure_of(world.facts), words_in(world.source)
        mentions, listed = named_in_text(world, closure.names), sentences_of(world)
        for name in closure.names if listed is None else ():
            _refuse_other_forms(name.lower(), words - {other.lower() for other in closure.names})
        new = draw_names(len(closure.names), rng, unseen=True, avoid={*words, *closure.names})
        # Formats list a sum's names alphabetically. Keeping each name's rank keeps the code's layout.
        renaming = dict(zip(closure.names, sorted(new), strict=True))

        def renamed(facts: str) -> str:
            return "; ".join(str(fact.renamed(renaming)) for fact in closure_of([facts]).facts)

        changed = replace(
            world,
            source=mentions.replaced(world.source, renaming),
            core=mentions.replaced(world.core, renaming),
            facts=tuple(str(fact.renamed(renaming)) for fact in closure.facts),
            goal=world.goal and renaming.get(world.goal, world.goal),
        )
        if listed is None:
            return changed, renaming
        told = [
            replace(old, text=mentions.replaced(old.text, renaming), fact=old.fact and renamed(old.fact))
            for old in listed
        ]
        return with_sentences(changed, told), renaming


def _refuse_other_forms(name: str, words: set[str]) -> None:
    forms = {name.removesuffix("s"), name.removesuffix("es"), f"{name}s", f"{name}es"}
    if len(name) > 2 and (found := sorted(forms & words)):
        raise InputError(f"the source says `{found[0]}` as well as `{name}`, and only one would be renamed")


class Order(WorldIntervention):
    """Shuffles the sentences into another order. The facts follow them."""

    name = "order"

    def apply(self, world: World, rng: Random) -> tuple[World, Mapping[str, str]]:
        told = shuffled = sentences(world)
        if len({sentence.text for sentence in told}) < 2:
            raise InputError("a source of one sentence has no other order")
        while shuffled == told:
            shuffled = sorted(told, key=lambda _: rng.random())
        return with_sentences(world, shuffled), {}


class Wording(WorldIntervention):
    """Tells every fact in a held-out wording."""

    name = "wording"

    def apply(self, world: World, rng: Random) -> tuple[World, Mapping[str, str]]:
        told = [replace(old, text=_reworded(old, rng)) for old in sentences(world)]
        return with_sentences(world, told), {}


def _reworded(sentence: Sentence, rng: Random) -> str:
    if not sentence.fact:
        return sentence.text
    facts = closure_of([sentence.fact]).facts
    return " ".join(_told(fact, rng, sentence.text) for fact in facts)


def _told(fact: Fact, rng: Random, avoid: str) -> str:
    for subject in fact.names if fact.subject is None and len(fact.names) <= 3 else ():
        with suppress(InputError):
            return tell(Fact(dict(fact.terms), fact.constant, subject), rng, unseen=True, avoid=avoid)
    return tell(fact, rng, unseen=True, avoid=avoid)
