"""The part of an evaluation that runs in workers. A batch brings all it needs, so they share no files."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import uuid4

from closurekit._errors import InputError, PluginError
from closurekit._evaluation.plan import Plan
from closurekit._evaluation.references import References
from closurekit._facts.classify import Mistake, classify
from closurekit._facts.limits import LimitExceeded
from closurekit._io.files import dump_row
from closurekit._plugins.lookup import find_format, find_tokenizer
from closurekit._plugins.registry import Registry
from closurekit._scoring.allowance import allowance, exact_ratio
from closurekit._scoring.decode import Decoded
from closurekit._scoring.results import ScoreResult
from closurekit._scoring.scoring import measure, score_code

# A row of our own that is scored again may bring these along, and this run may not overwrite them.
_STALE = ("alignment", "unaligned_agreement")

_ratio = lru_cache(1024)(exact_ratio)


@dataclass(frozen=True)
class Job:
    """One run. Its id is what a worker keeps solved references under."""

    plan: Plan = field(compare=False)
    registry: Registry | None = field(compare=False)
    id: str = field(default_factory=lambda: uuid4().hex)


class Batch(NamedTuple):
    job: Job
    worlds: Mapping[str, tuple[tuple[str, ...], str]]
    """The facts and the core text of each world that the rows name."""
    lines: list[str]
    formats: Mapping[str, str]
    units: Mapping[str, str]


class _Scorer:
    def __init__(self, job: Job) -> None:
        self._plan, self._registry = job.plan, job.registry
        self.references = References(job.plan.limits, strict=job.plan.strict)
        self._core_sizes: dict[str, dict[str, int]] = {}

    def score(self, row: dict[str, Any], batch: Batch) -> str:
        plan, world, unit = self._plan, row["world"], row["unit"]
        facts, core = batch.worlds[world]
        reference = self.references.get(world, facts)
        format, tokenizer = find_format(row["format"], self._registry), find_tokenizer(unit, self._registry)
        if (format.version, tokenizer.version) != (batch.formats[row["format"]], batch.units[unit]):
            raise PluginError(
                f"a worker has another version of `{format.name}` or `{unit}` than this process"
            )
        sizes = self._core_sizes.setdefault(unit, {})
        if world not in sizes:
            sizes[world] = measure(core, tokenizer)
        result = score_code(
            row["code"],
            reference,
            format,
            tokenizer,
            allowance=None if row["ratio"] is None else allowance(_ratio(row["ratio"]), sizes[world]),
            align=plan.align,
            strict=plan.strict,
            limits=plan.limits,
        )
        ours = "core_size" in row
        for key in _STALE if ours else ():
            row.pop(key, None)
        kinds = Counter(mistake.kind for mistake in mistakes(reference, result))
        found = result.as_json() | {"unit": unit, "core_size": sizes[world], "mistakes": kinds}
        clashes = {key: row[key] for key in found if key in row and row[key] != found[key]}
        if clashes and not ours:  # our own old results are not worth keeping
            row["replaced"] = clashes | ({"replaced": row["replaced"]} if "replaced" in row else {})
        return dump_row(row | found)


def mistakes(reference: Decoded, result: ScoreResult) -> list[Mistake]:
    """What is wrong with a code's facts. Nothing is known of an unscored code's."""
    if result.verdict in ("exact", "equivalent", "unscored") or reference.closure is None:
        return []
    try:
        return list(classify(reference.closure, result.facts))
    except LimitExceeded:
        return []


# Dask's workers outlive a run, so only the latest runs' references are kept.
_scorer = lru_cache(2)(_Scorer)
forget_references = _scorer.cache_clear


def check_references(
    task: tuple[Job, list[tuple[str, tuple[str, ...]]]],
) -> tuple[dict[str, str], dict[str, str]]:
    """Solve these worlds' references. Gives, by world, why one cannot be used and what one was warned of."""
    job, worlds = task
    references, faults = _scorer(job).references, {}
    for world, facts in worlds:
        try:
            references.solve(world, facts)
        except InputError as error:
            faults[world] = str(error)
    return faults, {world: references.warnings[world] for world, _ in worlds if world in references.warnings}


def score_batch(batch: Batch) -> bytes:
    """The batch's lines of `scores.jsonl`."""
    scorer = _scorer(batch.job)
    return "".join(scorer.score(json.loads(line), batch) for line in batch.lines).encode()
