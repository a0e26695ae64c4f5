"""`closurekit.bench`: rank the installed formats, with no model."""

from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from typing import Any, overload

from closurekit._errors import InputError
from closurekit._evaluation.bench_run import DEFAULT_UNITS, plan_bench, run_bench
from closurekit._evaluation.data_bench.calls import bench_data
from closurekit._evaluation.data_bench.costs import DataBench
from closurekit._evaluation.evaluate import published
from closurekit._evaluation.figures.results import Evaluation
from closurekit._evaluation.plan import names
from closurekit._facts.limits import DEFAULT_LIMITS, Limits
from closurekit._io.executors import open_executor
from closurekit._io.files import StrPath
from closurekit._plugins.contracts.encoders import Encoder
from closurekit._plugins.contracts.readers import Reader
from closurekit._plugins.contracts.text import Compress
from closurekit._plugins.registry import Registry


@overload
def bench(*, data: None = None, **options: Any) -> Evaluation: ...
@overload
def bench(*, data: object, **options: Any) -> DataBench: ...
def bench(  # type: ignore[misc]
    *,
    count: int = 200,
    kind: str = "arithmetic",
    metric: str | None = None,
    seed: int = 0,
    units: str | Iterable[str] = (),
    formats: str | Iterable[str] = (),
    encoders: str | Iterable[str] = (),
    compressors: str | Encoder | Compress | Iterable[str | Encoder | Compress] = (),
    reader: str | Reader | None = None,
    data: object = None,
    key: str | Iterable[str] | None = None,
    data_format: str | None = None,
    budget: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
    output: StrPath | None = None,
    jobs: int = 1,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    registry: Registry | None = None,
) -> Evaluation | DataBench:
    """Generate `count` test worlds, encode them at the default ratios, and `evaluate` the codes.

    `kind` is that of `closurekit.worlds`. With no `formats`, every installed format that can encode takes
    part, and with no `encoders`, every encoder that needs no model. A pair that cannot work on these worlds
    is skipped with a note. One whose plugin fails is listed in `crashed` and has no rank.
    `seed` decides the worlds and the intervals. `units` default to bytes and gpt2.

    With `compressors`, such as functions `(text, allowance, count) -> text`, it ranks those against the
    baselines in bytes, by what `reader` takes from their texts. That defaults to `wordings`.

    With `data`, as `score` takes it, write that in each data format and give its size in each unit, whether
    it reads back whole, and how many of its facts fit a `budget`.
    """
    if data is not None:
        if (count, kind, metric, seed, names(encoders), scheduler) != (200, "arithmetic", None, 0, (), None):
            raise InputError("with data, `bench` takes no count, kind, metric, seed, encoder or scheduler")
        if compressors or reader:
            raise InputError(
                "`bench` ranks compressors on generated worlds; for your own data, "
                "use `worlds --from`, `encode`, `transcribe` and `eval`"
            )
        return bench_data(
            data,
            key,
            data_format,
            units=names(units) or DEFAULT_UNITS,
            formats=formats,
            budget=budget,
            output=output,
            progress=progress,
            limits=limits,
            registry=registry,
        )
    if key or data_format or budget is not None or limits != DEFAULT_LIMITS:
        raise InputError("`bench` takes a key, a data format, a budget or a limit only with data (--data)")
    plan = plan_bench(count, kind, metric, seed, units, formats, encoders, registry, compressors, reader)
    with open_executor(jobs=jobs, scheduler=scheduler, executor=executor) as pool:
        run = partial(run_bench, plan, executor=pool, progress=progress)
        return published(run, output, registry, by_format=plan.by_format)
