"""The oracle, and the three rivals."""

from random import Random
from typing import Any

import closurekit
from closurekit.sdk import Closure, Fact, Request, World, sentences_of
from closurekit_plugins.encoders.writing import RuleEncoder, leading, parsed


class Oracle(RuleEncoder):
    """Every core fact, even when that overruns."""

    name = "oracle"

    def encode(self, request: Request) -> str:
        return request.write(request.facts)


class ValuesOnly(RuleEncoder):
    """The answers and no relations: as many determined values as fit, shortest first."""

    name = "values-only"

    def encode(self, request: Request) -> str:
        values = [Fact({name: 1}, value, name) for name, value in Closure(request.facts).values.items()]
        return leading(request, sorted(values, key=lambda fact: request.measure(str(fact))))


class Truncate(RuleEncoder):
    """The facts of the source's leading sentences, redundant ones too, as far as they fit."""

    name = "truncate"

    def encode(self, request: Request) -> str:
        sentences = sentences_of(request.world)
        if sentences is None:
            return leading(request, request.facts)
        return leading(request, parsed(tuple(sentence.fact for sentence in sentences if sentence.fact)))

    def details(self, request: Request) -> dict[str, Any]:
        # Without a map from sentences to facts, the order of the text is unknown, and the row says so.
        return {"truncated_by": "facts" if sentences_of(request.world) is None else "sentences"}


class WrongWorld(RuleEncoder):
    """As much of another world's code as fits: valid, within budget, and about something else."""

    name = "wrong-world"

    def encode(self, request: Request) -> str:
        return leading(request, parsed(tuple(_other(request).facts)))

    def details(self, request: Request) -> dict[str, Any]:
        return {"other_world": _other(request).id}


def _other(request: Request) -> World:
    """A seeded choice among the run's worlds that say something else; failing that, a generated one."""
    own, worlds = Closure(request.facts), request.worlds
    start = int(Random(f"{request.seed}/{request.world.id}").random() * len(worlds))
    for step in range(len(worlds)):
        world = worlds[(start + step) % len(worlds)]
        if not _follows(world, own):
            return world
    return next(world for world in closurekit.worlds(2, split="dev") if not _follows(world, own))


def _follows(world: World, closure: Closure) -> bool:
    return all(map(closure.entails, parsed(tuple(world.facts))))
