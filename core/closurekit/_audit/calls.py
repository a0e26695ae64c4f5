"""`closurekit.audit.run`: an audit, and its files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from typing import Any

from closurekit._audit.engine import as_models, audit_arrays, audit_plans, files_of, plans_of, read_contract
from closurekit._audit.measure.row_scores import has_log_prob
from closurekit._audit.plans import Given
from closurekit._audit.report.spreadsheets import write_grid_csv, write_outcomes_csv
from closurekit._audit.results import Audit
from closurekit._io.executors import open_executor
from closurekit._io.files import StrPath, dump_row
from closurekit._io.folder import Draft, drafting
from closurekit._plugins.contracts.games import Encoding
from closurekit._plugins.registry import Registry

_SUMMARY = "audit.json"


def run(
    contract: StrPath | Mapping[str, Any],
    *,
    data: Any = None,
    test_data: Any = None,
    model: Encoding | Sequence[Encoding] | None = None,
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
    given = Given(folder, data, test_data, bool(models), registry, all(map(has_log_prob, models)))
    planned = None if "arrays" in written else plans_of(written, subject, given)
    with audit_folder(output, [contract, *files_of(written, given)]) as draft:
        if planned is None:
            result = audit_arrays(written, subject, given)
        else:
            keep = draft.folder / "models" if draft else None
            with open_executor(jobs=jobs, scheduler=scheduler, executor=executor) as pool:
                result = audit_plans(*planned, models, pool, progress=progress, keep=keep)
        if draft:
            write(result, draft)
    return result


@contextmanager
def audit_folder(output: StrPath | None, inputs: Iterable[object] = ()) -> Iterator[Draft | None]:
    """The draft of an audit's results, if they are to be written. A clash is refused before any work."""
    with nullcontext() if output is None else drafting(output, _SUMMARY, inputs=inputs) as draft:
        if draft:
            draft.check("outcomes.csv", "grid.csv", "report.html")
        yield draft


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
