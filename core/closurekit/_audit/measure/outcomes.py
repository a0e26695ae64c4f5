"""From each row's scores to the outcomes, with intervals from one paired bootstrap."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from closurekit._audit.contract import Scoring
from closurekit._audit.measure.row_scores import RowScores
from closurekit._audit.results import DebtOf, Pattern, Rival, Shift
from closurekit._bootstrap import Estimate, estimate, resampled_means, tidy
from closurekit._plugins.contracts.interventions import Array

_PATTERNS: dict[tuple[bool, bool], Pattern] = {
    (False, False): "no_reliance",
    (True, False): "pretext_only",
    (False, True): "probe_only",
    (True, True): "reaches_decision",
}
# Where the bits are the probe's own, there is no game for a shortcut to win.
_PROBE_PATTERNS: dict[tuple[bool, bool], Pattern] = {
    **_PATTERNS,
    (True, False): "confidence_only",
    (False, True): "reaches_decision",
}


class Outcomes:
    """The mean of some models, which answered the same questions. Condition 0 is before any intervention."""

    def __init__(
        self,
        models: Sequence[RowScores],
        baselines: Mapping[str, Array],
        scoring: Scoring,
        seed: int,
        debt_of: DebtOf,
    ) -> None:
        self.models, self.scoring = models, scoring
        self.patterns = _PROBE_PATTERNS if debt_of == "probe" else _PATTERNS
        first = models[0]
        columns: dict[Hashable, Array] = {"rows": np.ones(len(first.counted)), "counted": first.counted}
        columns |= {"judged": np.mean([scores.judged for scores in models], axis=0)}
        columns |= {("baseline", name): bits for name, bits in baselines.items()}
        for field in ("bits", "right", "own_loss", "probe"):
            mean = np.mean([getattr(scores, field) for scores in models], axis=0)
            columns |= {(field, condition): column for condition, column in enumerate(mean)}
        table = np.column_stack(list(columns.values()))
        draws = resampled_means(table, seed=seed, resamples=scoring.resamples)
        # The first entry is of the rows as they are, and the rest are of the resamples.
        self.means = dict(zip(columns, np.vstack([table.mean(axis=0), draws]).T, strict=True))

    def of(self, column: Hashable, per: str, less: Hashable = None) -> Estimate:
        """A ratio of sums, since rows differ in how many cells count."""
        total = self.means[column] - (0 if less is None else self.means[less])
        with np.errstate(all="ignore"):
            ratios = total / self.means[per]
        return estimate(ratios[0], ratios[1:], confidence=self.scoring.confidence)

    def if_any(self, column: Hashable, per: str) -> Estimate | None:
        return self.of(column, per) if self.means[per][0] and np.isfinite(self.means[column][0]) else None

    def before(self) -> dict[str, Any]:
        return {
            "iid_bits": self.of(("bits", 0), "counted"),
            "iid_accuracy": self.if_any(("right", 0), "judged"),
            "iid_own_loss": self.if_any(("own_loss", 0), "rows"),
            "iid_probe": self.of(("probe", 0), "rows"),
            "sufficiency_gap_bits": number(np.mean([scores.sufficiency_gap for scores in self.models])),
        }

    def shift(self, condition: int, intervention: str, control: bool) -> Shift:
        debt = self.of(("bits", condition), "counted", less=("bits", 0))
        drop = self.of(("probe", 0), "rows", less=("probe", condition))
        has_debt, falls = clear(debt, self.scoring.min_debt_bits), clear(drop, self.scoring.min_probe_drop)
        pattern = self.patterns[has_debt, falls]
        if pattern == "no_reliance" and (
            clear(_negated(debt), self.scoring.min_debt_bits)
            or clear(_negated(drop), self.scoring.min_probe_drop)
        ):
            pattern = "improves"
        return Shift(
            intervention=intervention,
            control=control,
            shifted_bits=self.of(("bits", condition), "counted"),
            debt_bits=debt,
            shifted_accuracy=self.if_any(("right", condition), "judged"),
            shifted_own_loss=self.if_any(("own_loss", condition), "rows"),
            shifted_probe=self.of(("probe", condition), "rows"),
            probe_drop=drop,
            cka=number(np.mean([scores.likeness[condition] for scores in self.models])),
            has_debt=has_debt,
            probe_falls=falls,
            pattern=pattern,
        )

    def rival(self, name: str) -> Rival:
        column = ("baseline", name)
        return Rival(
            name=name,
            bits=self.of(column, "counted"),
            margin_bits=self.of(column, "counted", less=("bits", 0)),
        )

    def floor(self, name: str | None) -> dict[str, Any]:
        column = ("baseline", name)
        return {
            "floor": name,
            "floor_bits": self.of(column, "counted") if name else None,
            "readout_gap_bits": self.of(("bits", 0), "counted", less=column) if name else None,
        }


def clear(effect: Estimate, least: float) -> bool:
    """Whether an effect is both above chance and large enough to matter."""
    return effect.low is not None and effect.low > 0 and effect.value >= least


def _negated(effect: Estimate) -> Estimate:
    low, high = (None if end is None else -end for end in (effect.high, effect.low))
    return Estimate(-effect.value, low, high)


def number(value: Any) -> float | None:
    return None if value is None or np.isnan(value) else tidy(value)
