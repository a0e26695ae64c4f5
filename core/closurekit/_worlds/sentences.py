"""Which sentence of a world states which fact."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from random import Random

from closurekit._facts.equations import Fact, Rational
from closurekit._plugins.contracts.worlds import World
from closurekit._worlds.sampling import pick, sample

_LARGEST = 10**15
"""A determined value may have more digits than a code is allowed to write."""


@dataclass(frozen=True, kw_only=True)
class Sentence:
    """One sentence of a source."""

    text: str
    fact: str | None = None
    """What it states, in the world's language. None for a sentence that states no fact."""
    core: bool = False


def with_sentences(world: World, sentences: Iterable[Sentence]) -> World:
    """The world as these sentences tell it: its source, core and facts all follow from them."""
    told = list(sentences)
    source, core, facts = _texts(told, world)
    listed = [{"text": sentence.text, "fact": sentence.fact, "core": sentence.core} for sentence in told]
    return replace(world, source=source, core=core, facts=facts, extra={**world.extra, "sentences": listed})


def sentences_of(world: World) -> tuple[Sentence, ...] | None:
    """The world's sentences, or None unless its `sentences` field spells its source, core and facts."""
    listed = world.extra.get("sentences")
    if not isinstance(listed, list) or not all(map(_is_sentence, listed)):
        return None
    told = [Sentence(text=row["text"], fact=row.get("fact"), core=row["core"]) for row in listed]
    return tuple(told) if _texts(told, world) == (world.source, world.core, tuple(world.facts)) else None


def _is_sentence(row: object) -> bool:
    return (
        isinstance(row, dict)
        and isinstance(row.get("text"), str)
        and isinstance(row.get("fact"), str | None)
        and isinstance(row.get("core"), bool)
    )


def _texts(told: list[Sentence], world: World) -> tuple[str, str, tuple[str, ...]]:
    # A conversation has a line for each message.
    joint = "\n" if world.language == "facts" and "\n" in world.source else " "
    core = [sentence for sentence in told if sentence.core]
    return (
        joint.join(sentence.text for sentence in told),
        joint.join(sentence.text for sentence in core),
        tuple(sentence.fact for sentence in core if sentence.fact),
    )


def redundant_facts(
    values: Mapping[str, Rational], stated: Iterable[Fact], count: int, rng: Random
) -> list[Fact]:
    """Up to `count` values and differences that follow from `values`, are not yet stated, and can be told.

    Each is already an item of the closure, so a code gains and loses no agreement by repeating it.
    """
    whole = {
        name: int(value)
        for name, value in sorted(values.items())
        if value.denominator == 1 and -_LARGEST < value < _LARGEST
    }
    seen, found = set(stated), list[Fact]()
    # Drawing, where listing every pair would be quadratic. The bound ends it when none is left.
    for _ in range(200 * count if whole else 0):
        if len(whole) == 1 or rng.random() < 0.5:
            name = pick(rng, list(whole))
            fact, number = Fact({name: 1}, whole[name], name), whole[name]
        else:
            name, other = sample(rng, whole, 2)
            gap = whole[name] - whole[other]
            fact, number = Fact({name: 1, other: -1}, gap, name), abs(gap)
        if number > 1 and fact not in seen:
            seen.add(fact)
            found.append(fact)
            if len(found) == count:
                break
    return found
