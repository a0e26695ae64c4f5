"""An audit's tables, for a terminal, a page or a spreadsheet."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from textwrap import fill
from typing import IO, NamedTuple

from closurekit._audit.measure.lab import LabPolicy
from closurekit._audit.reference import Lab
from closurekit._audit.results import Audit, Experiment
from closurekit._bootstrap import Estimate
from closurekit._io.schema import SCHEMA_VERSION
from closurekit._render.csv import write_csv
from closurekit._render.figures import figure, interval
from closurekit._render.terminal import table

NONE = "-"
FLOORS = {"bayes": "Bayes floor", "full_context": "full-context predictor"}


class TitledTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def heading(audit: Audit, experiment: Experiment) -> str:
    return f"{audit.sweep} = {experiment.value}" if audit.sweep else ""


def setting(experiment: Experiment) -> str:
    """What was audited, in a sentence or two."""
    contract, names = experiment.contract, experiment.shortcut
    rows = f"{experiment.test_rows:,} held-out rows"
    if "arrays" in contract:
        what = f"Arrays from {experiment.source}: {rows}."
    else:
        shortcut = ", ".join(names[:4]) + (f" and {len(names) - 4:,} more" if len(names) > 4 else "")
        player = "" if "stability" in contract else ", played by an outside model,"
        what = (
            f"The game {contract['game']['name']}{player} on {experiment.source}: {experiment.train_rows:,} "
            f"training rows and {rows}. Shortcut: {shortcut}. "
            f"Decision: {contract['columns']['decision']}."
        )
    count = max(model.seed for model in experiment.stability.models)
    mean = f"Means of {count} models, with" if count > 1 else "One model, with"
    return f"{what} {mean} {contract['scoring']['confidence'] * 100:g}% intervals over the rows."


def sections(experiment: Experiment) -> dict[str, TitledTable]:
    """The four outcomes and the baselines. A column that holds nothing is left out."""
    e, bits = experiment, f"bits per {experiment.bits_per}"
    own = e.own_loss or "own loss"
    every = {
        "before": TitledTable(
            "1. In distribution",
            ["", bits, "accuracy", own],
            [["model", *map(interval, (e.iid_bits, e.iid_accuracy, e.iid_own_loss))]],
        ),
        "debt": TitledTable(
            "2. Counterfactual",
            ["intervention", bits, "debt in bits", "accuracy", own],
            [
                [
                    s.intervention,
                    *map(interval, (s.shifted_bits, s.debt_bits, s.shifted_accuracy, s.shifted_own_loss)),
                ]
                for s in e.shifts
            ],
        ),
        "transfer": TitledTable(
            f"3. Transfer: a linear probe with {e.probe_labels:,} labels (guessing: {e.probe_chance:.3f})",
            ["intervention", "probe before", "probe after", "drop", "CKA with before"],
            [
                [s.intervention, *map(interval, (e.iid_probe, s.shifted_probe, s.probe_drop)), figure(s.cka)]
                for s in e.shifts
            ],
        ),
        "stability": _stability(e),
        "rivals": TitledTable(
            "Rivals",
            ["rival", bits, "more than the model"],
            [[rival.name, interval(rival.bits), interval(rival.margin_bits)] for rival in e.rivals],
        ),
        "gaps": TitledTable("Gaps", ["", bits], list(_gaps(e))),
    }
    return {name: _trimmed(section) for name, section in every.items()}


def _gaps(experiment: Experiment) -> Iterator[list[str]]:
    if experiment.floor:
        yield [FLOORS[experiment.floor], interval(experiment.floor_bits)]
        yield ["read-out gap", interval(experiment.readout_gap_bits)]
    if experiment.sufficiency_gap_bits is not None:
        yield ["sufficiency gap", figure(experiment.sufficiency_gap_bits)]


def _stability(experiment: Experiment) -> TitledTable:
    axes = experiment.stability.axes
    if not axes:
        return TitledTable("4. Stability: not measured, since there is one model", [], [])
    rows = [
        [
            " under ".join(filter(None, (spreads[0].measure, spreads[0].intervention))),
            *(f"{figure(spread.low)} to {figure(spread.high)}" for spread in spreads),
        ]
        for spreads in zip(*(axis.spreads for axis in axes), strict=True)
    ]
    rows.append(
        ["linear CKA, mean (least)", *(f"{figure(a.mean_cka)} ({figure(a.least_cka)})" for a in axes)]
    )
    return TitledTable(
        "4. Stability", ["range across", *(f"{axis.name} ({axis.levels})" for axis in axes)], rows
    )


def _trimmed(section: TitledTable) -> TitledTable:
    kept = [i for i in range(len(section.header)) if not i or any(row[i] != NONE for row in section.rows)]
    return TitledTable(
        section.title, [section.header[i] for i in kept], [[row[i] for i in kept] for row in section.rows]
    )


def sweep_section(audit: Audit) -> TitledTable:
    """Each value's headline figures, side by side."""
    rows = [
        [
            str(e.value),
            s.intervention,
            *(figure(part.value) for part in (e.iid_bits, s.debt_bits, e.iid_probe, s.shifted_probe)),
            s.pattern,
        ]
        for e in audit.experiments
        for s in e.shifts
        if not s.control
    ]
    header = [
        str(audit.sweep),
        "intervention",
        "bits",
        "debt in bits",
        "probe before",
        "probe after",
        "pattern",
    ]
    return TitledTable(f"Sweep of {audit.sweep}", header, rows)


def audit_text(audit: Audit) -> str:
    blocks = []
    for experiment in audit.experiments:
        if audit.sweep:
            blocks.append(f"== {heading(audit, experiment)} ==")
        blocks.append(fill(setting(experiment), 100))
        for name, (title, header, rows) in sections(experiment).items():
            if rows or name == "stability":
                blocks.append(f"{title}\n{table(header, rows)}" if rows else title)
        for title, lines in (("Reading", experiment.reading), ("Notes", experiment.notes)):
            points = [fill(line, 100, initial_indent="- ", subsequent_indent="  ") for line in lines]
            blocks += ["\n".join([title, *points])] if points else []
    if audit.sweep:
        title, header, rows = sweep_section(audit)
        blocks.append(f"== {title} ==\n{table(header, rows, left=2)}")
    return "\n\n".join(blocks)


def write_outcomes_csv(stream: IO[str], audit: Audit) -> None:
    """One row for each number, so that every audit has the same columns."""
    header = [
        "schema_version",
        "sweep_field",
        "sweep_value",
        "shortcut",
        "of",
        "measure",
        "value",
        "low",
        "high",
    ]
    rows = (
        [SCHEMA_VERSION, audit.sweep, experiment.value, " ".join(experiment.shortcut), *number]
        for experiment in audit.experiments
        for number in _numbers(experiment)
    )
    write_csv(stream, header, rows)


def _numbers(experiment: Experiment) -> Iterator[list[object]]:
    parts: list[tuple[str, object]] = [("model", experiment)]
    parts += [(shift.intervention, shift) for shift in experiment.shifts]
    for name, part in [*parts, *((rival.name, rival) for rival in experiment.rivals)]:
        for measure, value in vars(part).items():
            if isinstance(value, Estimate):
                yield [name, measure, *value]
            elif isinstance(value, float) and measure != "value":
                yield [name, measure, value, None, None]


def write_grid_csv(stream: IO[str], audit: Audit) -> None:
    """One row for each model and intervention."""
    rows = [
        {"schema_version": SCHEMA_VERSION, "sweep_field": audit.sweep, "sweep_value": experiment.value}
        | {
            "intervention": name,
            **asdict(model),
            "debt_bits": debt,
            "shifted_probe": model.shifted_probe[name],
        }
        for experiment in audit.experiments
        for model in experiment.stability.models
        for name, debt in model.debt_bits.items()
    ]
    write_csv(stream, list(rows[0]), (list(row.values()) for row in rows))


def lab_text(lab: Lab) -> str:
    """Measures run down the page, so that the two procedures fit side by side."""
    columns = [*lab.policies, *(lab.corrected or ())]
    names = [field.name for field in fields(LabPolicy)][1:]
    rows = [[name, *(figure(getattr(policy, name)) for policy in columns)] for name in names]
    if lab.corrected:
        rows.insert(0, ["procedure", *["published"] * len(lab.policies), *["corrected"] * len(lab.corrected)])
    return table(["policy", *(policy.policy for policy in columns)], rows)


def write_lab_csv(stream: IO[str], lab: Lab) -> None:
    rows = [
        asdict(policy)
        | {"procedure": procedure, "seed": lab.settings["seed"], "schema_version": SCHEMA_VERSION}
        for procedure, policies in (("published", lab.policies), ("corrected", lab.corrected or ()))
        for policy in policies
    ]
    write_csv(stream, list(rows[0]), (list(row.values()) for row in rows))
