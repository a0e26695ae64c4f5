"""The benchmark with no model: generated worlds, written in every format by every rule encoder."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Any

from closurekit._encoding.calls import replies_to
from closurekit._encoding.requests import code_row, requests_for
from closurekit._errors import InputError, PluginError
from closurekit._evaluation.plan import Plan, names
from closurekit._evaluation.run import EvaluationRun, run_evaluation
from closurekit._io.executors import ordered_map
from closurekit._io.folder import Draft
from closurekit._plugins.contracts.encoders import Encoder
from closurekit._plugins.contracts.formats import Format
from closurekit._plugins.contracts.text import Compressor
from closurekit._plugins.lookup import find_encoder, find_format, find_tokenizer, installed
from closurekit._plugins.registry import Registry
from closurekit._scoring.allowance import DEFAULT_RATIOS
from closurekit._worlds.calls import worlds

DEFAULT_UNITS = ("bytes", "gpt2")

_WORLDS_PER_TASK = 4

# A worker makes the worlds for itself, once: an encoder may look at all of them, in every task.
_worlds = lru_cache(1)(worlds)


@dataclass(frozen=True)
class Bench:
    count: int
    seed: int
    units: tuple[str, ...]
    formats: tuple[str, ...]
    encoders: tuple[str, ...]
    registry: Registry | None


def plan_bench(
    count: int,
    seed: int,
    units: str | Iterable[str],
    formats: str | Iterable[str],
    encoders: str | Iterable[str],
    registry: Registry | None,
) -> Bench:
    """Fill in what is installed, and refuse a name that cannot take part before any work is done."""
    bench = Bench(
        count,
        seed,
        names(units) or DEFAULT_UNITS,
        names(formats)
        or tuple(n for n, one in installed("format", Format, registry).items() if one.can_encode),
        names(encoders)
        or tuple(
            name
            for name, one in installed("encoder", Encoder, registry).items()
            if one.rule_based and not isinstance(one, Compressor)
        ),
        registry,
    )
    for name in bench.formats:
        if not find_format(name, registry).can_encode:
            raise InputError(
                f"the format `{name}` can be read but not written, so `bench` has no codes in it"
            )
    for name in bench.encoders:
        if not find_encoder(name, registry).rule_based:
            raise InputError(f"`bench` runs no model; use `encode` and then `eval` for `{name}`")
    for unit in bench.units:
        try:
            find_tokenizer(unit, registry)
        except PluginError as error:
            raise PluginError(f"{error}. To go without this unit, name the others with --unit") from error
    return bench


def run_bench(
    bench: Bench,
    draft: Draft,
    *,
    executor: Executor | None,
    progress: bool,
    each_row: Callable[[Mapping[str, Any]], object] | None = None,
) -> EvaluationRun:
    refused: Counter[str] = Counter()
    reasons: dict[str, str] = {}

    def codes() -> Iterator[dict[str, Any]]:
        tasks = ((bench, start) for start in range(0, bench.count, _WORLDS_PER_TASK))
        written = 0
        for rows, failed in ordered_map(_encode, tasks, executor, ahead=8):
            for label, reason in failed:
                refused[label] += 1
                reasons.setdefault(label, reason)
            written += len(rows)
            yield from rows
        if refused and not written:
            raise PluginError(next(notes()))

    def notes() -> Iterator[str]:
        for label, count in refused.items():
            yield f"{label} failed on {count:,} of its requests, first with: {reasons[label][:300]}"

    cells = len(bench.units) * len(bench.formats) * len(bench.encoders) * len(DEFAULT_RATIOS)
    return run_evaluation(
        _worlds(bench.count, seed=bench.seed),
        codes(),
        Plan(ratios=DEFAULT_RATIOS, seed=bench.seed),
        draft,
        executor=executor,
        registry=bench.registry,
        progress=progress,
        each_row=each_row,
        expected=bench.count * cells,
        more_notes=notes,
        more_versions={
            "encoders": {name: find_encoder(name, bench.registry).version for name in bench.encoders}
        },
    )


def _encode(task: tuple[Bench, int]) -> tuple[list[dict[str, Any]], list[tuple[str, str]]]:
    """A few worlds' rows, and for each request that got no code, the system and the reason."""
    bench, start = task
    everything, registry = _worlds(bench.count, seed=bench.seed), bench.registry
    some = everything[start : start + _WORLDS_PER_TASK]
    rows, failed = [], []
    for unit, format in product(bench.units, bench.formats):
        asked = requests_for(
            some, find_format(format, registry), find_tokenizer(unit, registry), seed=bench.seed
        )
        requests = [replace(request, worlds=everything) for request in asked]
        for name in bench.encoders:
            encoder = find_encoder(name, registry)
            for request, reply in replies_to(encoder, requests):
                if reply.error is None:
                    rows.append(code_row(request, reply, encoder) | {"unit": unit})
                else:
                    failed.append((f"{name}/{format}", reply.error))
    return rows, failed
