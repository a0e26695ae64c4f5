"""What an evaluation finds. `summary.json` holds the same, under the same names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from closurekit._bootstrap import Estimate
from closurekit._evaluation.figures.system import system_label
from closurekit._io.files import BadRow
from closurekit._io.schema import Result

Interval: TypeAlias = tuple[float, float] | None


def ends(estimate: Estimate | None) -> Interval:
    if estimate is None or estimate.low is None or estimate.high is None:
        return None
    return estimate.low, estimate.high


@dataclass(frozen=True, kw_only=True)
class Point:
    """One ratio on a curve."""

    ratio: float
    score: float
    score_interval: Interval
    checker_pass_rate: float
    overrun: int
    missing: int


@dataclass(frozen=True, kw_only=True)
class SeedResult:
    """One seed on its own, over all the worlds."""

    seed: int | None
    auc: float | None
    mean_score: float
    checker_pass_rate: float


@dataclass(frozen=True, kw_only=True)
class VerdictCount:
    """How many codes with one verdict pass the checker, and how many fail it."""

    verdict: str
    valid: int
    invalid: int


@dataclass(frozen=True, kw_only=True)
class MistakeCount:
    kind: str
    facts: int


@dataclass(frozen=True, kw_only=True)
class SystemResult:
    """One system and format, in one unit. Means run over all cells, and a missing code counts as 0."""

    system: str
    format: str
    unit: str
    recount: bool
    """True where codes written with no budget were held against every allowance afterwards."""
    rank: int | None = None
    """The place by closure-AUC within the unit. Equal areas share one."""
    auc: float | None
    auc_interval: Interval
    mean_score: float
    mean_score_interval: Interval
    mean_agreement: float
    """The mean score if overruns were forgiven."""
    checker_pass_rate: float
    checker_pass_rate_interval: Interval
    valid_but_unfaithful: int
    valid_but_unfaithful_rate: float | None
    """The share of all codes, valid or not, that pass the checker and are not equivalent to their source."""
    valid_but_unfaithful_rate_interval: Interval
    cells: int
    codes: int
    missing: int
    overrun: int
    unscored: int
    curve: tuple[Point, ...] = field(repr=False)
    verdicts: tuple[VerdictCount, ...] = field(repr=False)
    mistakes: tuple[MistakeCount, ...] = field(repr=False)
    seeds: tuple[SeedResult, ...] = field(repr=False)
    auc_seed_sd: float | None
    """The sample standard deviation of closure-AUC across seeds. The intervals leave it out."""
    unbudgeted: "SystemResult | None" = field(default=None, repr=False)
    """The results of a system's codes with no ratio, where it has codes with a ratio too."""

    @property
    def label(self) -> str:
        return system_label(self.system, self.format, self.recount)


@dataclass(frozen=True, kw_only=True)
class OrderChange:
    """Two systems that change places with the unit. The gaps are `first` minus `second` in closure-AUC."""

    first: str
    second: str
    ahead_in: str
    behind_in: str
    lead: float
    lead_interval: Interval
    deficit: float
    deficit_interval: Interval
    clear: bool
    """True when neither interval holds 0."""


@dataclass(frozen=True, kw_only=True)
class Evaluation(Result):
    """The result of `evaluate` or `bench`."""

    systems: tuple[SystemResult, ...]
    """Unit by unit, best first."""
    order_changes: tuple[OrderChange, ...] = field(repr=False)
    worlds: int
    scored: int
    """The number of rows in `scores.jsonl`."""
    unusable: int
    """The number of rows left out of the worlds and codes files."""
    unusable_rows: tuple[BadRow, ...] = field(repr=False)
    """The first 100 of them."""
    notes: tuple[str, ...]
    """What a reader of the figures should know."""
    settings: Mapping[str, Any] = field(repr=False)
    versions: Mapping[str, Any] = field(repr=False)
