"""`closurekit.bench`: rank the installed formats, with no model."""

from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial

from closurekit._evaluation.bench_run import DEFAULT_UNITS, plan_bench, run_bench
from closurekit._evaluation.evaluate import published
from closurekit._evaluation.figures.results import Evaluation
from closurekit._io.executors import open_executor
from closurekit._io.files import StrPath
from closurekit._plugins.registry import Registry


def bench(
    *,
    count: int = 200,
    kind: str = "arithmetic",
    metric: str | None = None,
    seed: int = 0,
    units: str | Iterable[str] = DEFAULT_UNITS,
    formats: str | Iterable[str] = (),
    encoders: str | Iterable[str] = (),
    output: StrPath | None = None,
    jobs: int = 1,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    registry: Registry | None = None,
) -> Evaluation:
    """Generate `count` test worlds, encode them at the default ratios, and `evaluate` the codes.

    `kind` is that of `closurekit.worlds`. With no `formats`, every installed format that can encode takes
    part, and with no `encoders`, every encoder that needs no model. A pair that cannot work on these worlds
    is skipped with a note. One whose plugin fails is listed in `crashed` and has no rank.
    `seed` decides the worlds and the intervals.
    """
    plan = plan_bench(count, kind, metric, seed, units, formats, encoders, registry)
    with open_executor(jobs=jobs, scheduler=scheduler, executor=executor) as pool:
        run = partial(run_bench, plan, executor=pool, progress=progress)
        return published(run, output, registry, by_format=True)
