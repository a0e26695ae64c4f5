"""Reading only what is certain: a fragment whose every origin states one and the same fact."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

import closurekit
from closurekit.sdk import Reader
from closurekit_plugins.wordings.origins import Origin, Origins

Corrections: TypeAlias = dict[tuple[str | None, str, str | None], set[str | None]]
"""For a shape of fact, a sort of value and a subject, the values that may replace it. None was deleted."""

_origins_for = lru_cache(8)(Origins)


class Wordings(Reader):
    """A lower bound on what a generated world keeps when words are deleted from it."""

    name = "wordings"
    lower_bound = True
    deletions_only = True

    def read(self, text: str, names: Sequence[str]) -> str:
        origins = _origins_for(tuple(names))
        facts: list[str] = []
        # From the end, so that all that may correct a fact is known when the fact comes.
        corrections: Corrections = defaultdict(set)
        for words in reversed(origins.fragments(text)):
            found = list(origins.of(words))
            if (fact := _agreed(found)) and not any(_in_doubt(origin, corrections) for origin in found):
                facts.append(fact)
            surely = all(origin.wording.corrects for origin in found)
            for wording, slots in found:
                subject = slots["a"] if slots.get("a") in wording.names else None
                # A reminder may be all that is left to show a new value.
                repeats = subject and "v" in slots and (wording.fact, wording.value) in origins.correctable
                if repeats or (wording.corrects and ("v" in slots or (surely and subject))):
                    corrections[wording.fact, wording.value, subject].add(slots.get("v"))
        return "\n".join(dict.fromkeys(reversed(facts)))


def _agreed(origins: Sequence[Origin]) -> str | None:
    """The one fact that they all state, however they spell it."""
    spellings = []
    for origin in origins:
        if (fact := origin.fact) is None:
            return None
        if fact not in spellings:
            spellings.append(fact)
    if len(spellings) > 1 and len({closurekit.check(fact, format="facts").facts for fact in spellings}) > 1:
        return None
    return spellings[0] if spellings else None


def _in_doubt(origin: Origin, corrections: Corrections) -> bool:
    """Whether a later fragment may be what is left of this fact's correction. No correction is corrected."""
    wording, slots = origin
    shape = wording.fact, wording.value
    later = corrections[*shape, slots["a"]] | corrections[*shape, None]
    return not wording.corrects and bool(later - {slots.get("v")})
