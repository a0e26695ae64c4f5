"""An evaluation as CSV. The columns have the names of the JSON keys, with an interval as two."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import IO, Any

from closurekit._evaluation.figures.results import Evaluation
from closurekit._evaluation.report.tables import every_result
from closurekit._render.csv import csv_writer, write_csv

_SYSTEM = ("system", "format", "unit", "recount")
_SUMMARY = (
    *_SYSTEM, "rank", "auc", "auc_interval", "auc_seed_sd", "mean_score", "mean_score_interval",
    "mean_agreement", "checker_pass_rate", "checker_pass_rate_interval", "valid_but_unfaithful",
    "valid_but_unfaithful_rate", "valid_but_unfaithful_rate_interval", "cells", "codes", "missing", "overrun",
    "unscored",
)  # fmt: skip
_POINT = ("ratio", "score", "score_interval", "checker_pass_rate", "overrun", "missing")
_SCORES = (
    "world", "system", "format", "unit", "ratio", "seed", "valid", "verdict", "shared", "union", "agreement",
    "entailed_agreement", "size", "allowance", "fits", "score", "code",
)  # fmt: skip


def write_summary(stream: IO[str], evaluation: Evaluation) -> None:
    write_csv(stream, [*_header(_SUMMARY)], ([*_cells(one, _SUMMARY)] for one in every_result(evaluation)))


def write_curves(stream: IO[str], evaluation: Evaluation) -> None:
    rows = ([*_cells(one, _SYSTEM), *_cells(at, _POINT)] for one in evaluation.systems for at in one.curve)
    write_csv(stream, [*_SYSTEM, *_header(_POINT)], rows)


def scores_sheet(stream: IO[str]) -> Callable[[Mapping[str, Any]], None]:
    """Write the header, and return what writes one row of `scores.jsonl`."""
    write, pick = csv_writer(stream, _SCORES), itemgetter(*_SCORES)
    return lambda row: write(pick(row))


def _header(names: Sequence[str]) -> Iterator[str]:
    for name in names:
        stem = name.removesuffix("_interval")
        yield from (name,) if stem == name else (f"{stem}_low", f"{stem}_high")


def _cells(result: object, names: Sequence[str]) -> Iterator[object]:
    for name in names:
        value = getattr(result, name)
        yield from (value or (None, None)) if name.endswith("_interval") else (value,)
