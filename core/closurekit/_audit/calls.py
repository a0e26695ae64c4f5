"""`closurekit.audit.run`: an audit, and its files."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from typing import Any

from closurekit._audit.engine import as_models, audit_arrays, audit_plans, plans_of, read_contract
from closurekit._audit.plans import Given
from closurekit._audit.report.tables import write_grid_csv, write_outcomes_csv
from closurekit._audit.results import Audit
from closurekit._io.executors import open_executor
from closurekit._io.files import StrPath, dump_row
from closurekit._io.folder import Draft, drafting
from closurekit._plugins.contracts.games import Model
from closurekit._plugins.registry import Registry

_SUMMARY = "audit.json"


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
    planned = None if "arrays" in written else plans_of(written, subject, given)
    with nullcontext() if output is None else drafting(output, _SUMMARY) as draft:
        if planned is None:
            result = audit_arrays(written, subject, given)
        else:
            keep = draft.folder / "models" if draft else None
            with open_executor(jobs=jobs, scheduler=scheduler, executor=executor) as pool:
                result = audit_plans(*planned, models, pool, progress=progress, keep=keep)
        if draft:
            write(result, draft)
    return result


def write(result: Audit, draft: Draft) -> None:
    from closurekit._audit.report.page import audit_page  # Matplotlib is slow to import

    with draft.file(_SUMMARY) as stream:
        stream.write(dump_row(result.as_json()))
    with draft.file("outcomes.csv") as stream:
        write_outcomes_csv(stream, result)
    with draft.file("grid.csv") as stream:
        write_grid_csv(stream, result)
    with draft.file("report.html") as stream:
        stream.write(audit_page(result))
