"""One system's codes in one unit, laid out over worlds, ratios and seeds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from closurekit._bootstrap import Floats
from closurekit._facts.counts import Counts

FAITHFUL = ("exact", "equivalent")

FIDELITY = {"closure": "agreement", "facts": "fact_score"}
"""For each metric, the field that is the score of a code that fits."""

AREAS = {"closure": "closure-AUC", "facts": "fact-AUC"}

Codes: TypeAlias = Mapping[str, NDArray[Any]]


class ReadBy(NamedTuple):
    """Who took the facts from a system's texts. Codes that are decoded have no reader."""

    reader: str = ""
    estimate: bool = False

    @property
    def suffix(self) -> str:
        """Part of the system's label, so that no table or plot shows an estimate without saying so."""
        return f" ({'estimated' if self.estimate else 'read'} by {self.reader})" if self.reader else ""


DECODED = ReadBy()


def system_label(system: str, format: str, recount: bool = False, read: ReadBy = DECODED) -> str:
    return f"{system}/{format}{read.suffix}" + " (recount)" * recount


@dataclass(frozen=True, kw_only=True, eq=False)
class System:
    """A cell is one world at one ratio under one seed. A cell with no code counts as 0 in every mean."""

    name: str
    format: str
    unit: str
    recount: bool
    worlds: int
    ratios: tuple[Fraction | None, ...]
    """The unit's grid, rising; or (None,) for codes with no budget."""
    weights: tuple[Fraction, ...] | None
    """Each ratio's share of the area."""
    seeds: tuple[int | None, ...]
    filled: Codes
    """An entry for each cell that has a code: its `world`, `ratio` and `seed` as places, and its results."""
    codes: Codes
    """An entry for each code. Only in a recount does one code fill several cells."""
    verdicts: tuple[str, ...]
    """What the numbers in codes["verdict"] stand for."""
    mistakes: Mapping[str, int]
    metric: str = "closure"
    """What the `score` of a cell or a code is measured by."""
    counts: Counts | None = None
    """Over all the codes. None for results that were stored without them."""
    source_kinds: Mapping[str, int] = field(default_factory=dict)
    lost_kinds: Mapping[str, int] = field(default_factory=dict)
    read: ReadBy = DECODED
    out_of_reach_kinds: Mapping[str, int] = field(default_factory=dict)
    """For free text, the facts that its upper bounds count as lost."""
    literals: Mapping[str, int] = field(default_factory=dict)
    """For free text, how many numbers, dates and ids are `new` and how many `gone`."""

    @property
    def label(self) -> str:
        return system_label(self.name, self.format, self.recount, self.read)

    def within_budget(self, result: str) -> Floats | None:
        """(worlds, ratios): the `recall` or the `upper_bound` of free text, if every text has one."""
        if result not in self.filled or np.isnan(self.filled[result]).any():
            return None
        return self.totals(np.where(self.filled["overrun"], 0.0, self.filled[result]), "world") / len(
            self.seeds
        )

    @property
    def budgeted(self) -> bool:
        return self.ratios != (None,)

    def totals(self, values: NDArray[Any] | None, by: str) -> Floats:
        """`values` of the filled cells (1 each, if None) summed by `world` or `seed`, and by ratio."""
        rows, width = self.worlds if by == "world" else len(self.seeds), len(self.ratios)
        places = self.filled[by].astype(np.int64) * width + self.filled["ratio"]
        return np.bincount(places, values, rows * width).astype(np.float64).reshape(rows, width)

    def by_world(self, result: str) -> Floats:
        """(worlds, ratios): a result, averaged over the seeds."""
        return self.totals(self.filled[result], "world") / len(self.seeds)

    def scores(self, metric: str) -> Floats | None:
        """(worlds, ratios): the scores under either metric, if the results hold them."""
        if metric == "facts" and self.counts is None:
            return None
        scores = np.where(self.filled["overrun"], 0.0, self.filled[FIDELITY[metric]])
        return self.totals(scores, "world") / len(self.seeds)

    def by_seed(self, result: str) -> Floats:
        """(seeds, ratios): a result, averaged over the worlds."""
        return self.totals(self.filled[result], "seed") / self.worlds

    def area(self, scores: Floats) -> Floats | None:
        """The area along the last axis, which runs over the ratios."""
        return None if self.weights is None else scores @ np.array(self.weights, dtype=np.float64)

    def valid_but_unfaithful(self) -> NDArray[np.bool_]:
        """For each code, whether it passes the checker without being equivalent to its source."""
        faithful = [place for place, verdict in enumerate(self.verdicts) if verdict in FAITHFUL]
        return (self.codes["valid"] > 0) & ~np.isin(self.codes["verdict"], faithful)


def comparable(first: System, second: System) -> bool:
    """A difference between two readers' figures may be the readers' own."""
    return first.read == second.read or DECODED in (first.read, second.read)
