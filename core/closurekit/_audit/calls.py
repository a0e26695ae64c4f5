"""`closurekit.audit.run`: an audit, and its files."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from closurekit._audit.engine import as_models, audit_arrays, audit_plans, plans_of, read_contract
from closurekit._audit.grid import forget
from closurekit._audit.plans import Given
from closurekit._audit.report.tables import write_grid_csv, write_outcomes_csv
from closurekit._audit.results import Audit
from closurekit._io.executors import open_executor
from closurekit._io.files import StrPath, dump_row, replacing
from closurekit._plugins.contracts.games import Model
from closurekit._plugins.registry import Registry

_UNFINISHED = ".unfinished"


def run(
    contract: StrPath | Mapping[str, Any],
    *,
    data: Any = None,
    test_data: Any = None,
    model: Model | Sequence[Model] | None = None,
    output: StrPath | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    executor: Executor | None = None,
    registry: Registry | None = None,
    progress: bool = False,
) -> Audit:
    """Run a prediction contract: a TOML file, or a mapping of the same shape.

    `data` and `test_data` map names to arrays, in place of the contract's files. `model` is audited in
    place of the game's own network; a list of models gives the stability grid. With `output`, that folder
    gets audit.json, outcomes.csv, grid.csv and report.html, and a stopped run resumes from it.
    Training runs here, or on one of `jobs` processes, a Dask `scheduler` and an `executor`, with one result.
    """
    written, subject, folder = read_contract(contract)
    models = as_models(model)
    given = Given(folder, data, test_data, bool(models), registry)
    out = None if output is None else Path(output)
    if "arrays" in written:
        result = audit_arrays(written, subject, given)
    else:
        field, plans = plans_of(written, subject, given)
        if out:
            out.mkdir(parents=True, exist_ok=True)  # a bad path should cost no training
        with open_executor(jobs=jobs, scheduler=scheduler, executor=executor) as pool:
            result = audit_plans(
                field, plans, models, pool, progress=progress, keep=out and out / _UNFINISHED
            )
    if out:
        write(result, out)
        forget(out / _UNFINISHED)
    return result


def write(result: Audit, folder: Path) -> None:
    from closurekit._audit.report.page import audit_page  # Matplotlib is slow to import

    page = audit_page(result)
    # No file takes the place of an earlier one until all four are written out.
    with (
        replacing(folder / "audit.json") as stored,
        replacing(folder / "outcomes.csv") as outcomes,
        replacing(folder / "grid.csv") as grid,
        replacing(folder / "report.html") as report,
    ):
        stored.write(dump_row(result.as_json()))
        write_outcomes_csv(outcomes, result)
        write_grid_csv(grid, result)
        report.write(page)
        for stream in (stored, outcomes, grid, report):
            stream.flush()
