"""The rows of `scores.jsonl` as compact columns, and from them each system's cells."""

import hashlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from closurekit._errors import InputError
from closurekit._evaluation.figures.auc import auc_weights
from closurekit._evaluation.figures.system import Codes, System
from closurekit._evaluation.plan import MAX_RATIOS, Plan
from closurekit._facts.agreement import VERDICTS
from closurekit._scoring.allowance import DEFAULT_RATIOS, allowance, exact_ratio

MAX_SYSTEMS = 1000

# In the order that `add` fills them. A million rows take about 50 MB.
_COLUMNS = {
    "row": "i", "world": "i", "seed": "i", "score": "d", "agreement": "d", "valid": "b", "overrun": "b",
    "verdict": "b", "size": "q", "core_size": "q", "digest": "q",
}  # fmt: skip


class Series:
    """The codes of one system, in one unit, at one ratio."""

    def __init__(self) -> None:
        self.columns: list[array[Any]] = [array(kind) for kind in _COLUMNS.values()]
        self.mistakes: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self.columns[0])

    def codes(self) -> dict[str, NDArray[Any]]:
        return {name: np.asarray(column) for name, column in zip(_COLUMNS, self.columns, strict=True)}

    def has_repeats(self) -> bool:
        codes = self.codes()
        return len(np.unique(codes["seed"].astype(np.int64) << 32 | codes["world"])) < len(self)


class Tally:
    def __init__(self, worlds: Iterable[str], plan: Plan) -> None:
        self.rows = 0
        self.series: dict[tuple[str, str, str], dict[float | str | None, Series]] = defaultdict(dict)
        """By (system, format, unit), and then by the ratio as it is stored."""
        self._plan = plan
        # In id order, so that the order of the worlds file does not move an interval.
        self._worlds = {id: place for place, id in enumerate(sorted(worlds))}
        self._seeds: dict[int | None, int] = {}
        self._ratios: dict[str, set[Fraction]] = defaultdict(set)

    def add(self, row: Mapping[str, Any]) -> None:
        self.rows += 1
        by_ratio = self.series[row["system"], row["format"], row["unit"]]
        if row["ratio"] not in by_ratio:
            self._meet_ratio(row["unit"], row["ratio"])
            if len(self.series) > MAX_SYSTEMS:
                raise InputError(
                    f"there are over {MAX_SYSTEMS:,} systems, counting each format and unit. `system` names "
                    "what wrote a set of codes, and not one code; split the run if there are so many"
                )
            by_ratio[row["ratio"]] = Series()
        series = by_ratio[row["ratio"]]
        digest = hashlib.blake2b(row["code"].encode(errors="surrogatepass"), digest_size=8).digest()
        values = (
            self.rows,
            self._worlds[row["world"]],
            self._seeds.setdefault(row["seed"], len(self._seeds)),
            row["score"],
            row["agreement"],
            row["valid"],
            row["size"] is not None and not row["fits"],
            VERDICTS.index(row["verdict"]),
            -1 if row["size"] is None else row["size"],
            row["core_size"],
            int.from_bytes(digest, signed=True),
        )
        for column, value in zip(series.columns, values, strict=True):
            column.append(value)
        for kind, count in row["mistakes"].items():
            series.mistakes[kind] += count

    def _meet_ratio(self, unit: str, ratio: float | str | None) -> None:
        if ratio is not None:
            self._ratios[unit].add(exact_ratio(ratio))
        if len(self._ratios[unit]) > MAX_RATIOS and not self._plan.ratios:
            raise InputError(
                f"the codes in {unit} have over {MAX_RATIOS} different ratios. `ratio` is the budget that "
                "a code was written for, not the share that it used; name the grid with --ratio"
            )

    def grid(self, unit: str) -> tuple[Fraction, ...]:
        """The ratios that all systems in this unit are held to."""
        return self._plan.ratios or tuple(sorted(self._ratios[unit])) or DEFAULT_RATIOS

    def off_grid(self) -> int:
        return sum(
            len(series)
            for (_, _, unit), by_ratio in self.series.items()
            for ratio, series in by_ratio.items()
            if ratio is not None and exact_ratio(ratio) not in self.grid(unit)
        )

    def systems(self) -> Iterator[System]:
        """A system's codes with a ratio, and its codes with none, each as a System of its own."""
        for key, by_ratio in sorted(self.series.items()):
            grid = self.grid(key[2])
            if budgeted := {exact_ratio(ratio): one for ratio, one in by_ratio.items() if ratio is not None}:
                yield self._system(key, grid, [budgeted.get(ratio, Series()) for ratio in grid])
            if None in by_ratio:
                yield self._system(key, grid if self._plan.recount else None, [by_ratio[None]], free=True)

    def _system(
        self,
        key: tuple[str, str, str],
        grid: tuple[Fraction, ...] | None,
        parts: list[Series],
        free: bool = False,
    ) -> System:
        codes = _side_by_side([series.codes() for series in parts])
        known = list(self._seeds)
        used = sorted(np.unique(codes["seed"]).tolist(), key=lambda at: (known[at] is not None, known[at]))
        places = np.zeros(len(known), dtype=np.int32)
        places[used] = range(len(used))
        codes["seed"] = places[codes["seed"]]
        recount = free and grid is not None
        return System(
            name=key[0],
            format=key[1],
            unit=key[2],
            recount=recount,
            worlds=len(self._worlds),
            ratios=grid or (None,),
            weights=auc_weights(grid or ()),
            seeds=tuple(known[at] for at in used) or (None,),
            filled=_side_by_side([_recounted(codes, ratio) for ratio in grid or ()]) if recount else codes,
            codes=codes,
            verdicts=VERDICTS,
            mistakes=sum((series.mistakes for series in parts), Counter()),
        )


def _side_by_side(parts: list[Codes]) -> dict[str, NDArray[Any]]:
    """Join the codes at each ratio, and note which ratio each came from."""
    codes = {name: np.concatenate([part[name] for part in parts]) for name in _COLUMNS}
    codes["ratio"] = np.repeat(np.arange(len(parts), dtype=np.int8), [len(part["row"]) for part in parts])
    return codes


def _recounted(codes: Codes, ratio: Fraction) -> Codes:
    allowances = np.array([allowance(ratio, size) for size in codes["core_size"].tolist()])
    overrun = (codes["size"] > allowances).astype(bool)
    return {**codes, "overrun": overrun, "score": np.where(overrun, 0.0, codes["agreement"])}
