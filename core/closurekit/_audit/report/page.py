"""An audit as one HTML page with plots."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from closurekit._audit.report.tables import FLOORS, heading, sections, setting, sweep_section
from closurekit._audit.results import Audit, Experiment, GridModel
from closurekit._bootstrap import Estimate
from closurekit._render.figures import figure
from closurekit._render.page import render
from closurekit._render.plots import COLOURS, MARKERS, label, plot

_BEFORE, _AFTER, _NEUTRAL = COLOURS[0], COLOURS[1], "#8a94a3"
_MOST_LABELLED = 16


def audit_page(audit: Audit) -> str:
    return render(
        "_audit/report/audit.html",
        sweep=audit.sweep and sweep_section(audit),
        sweep_plot=audit.sweep and plot(partial(_draw_sweep, audit), height=3.1),
        parts=[_part(audit, experiment) for experiment in audit.experiments],
    )


def _part(audit: Audit, experiment: Experiment) -> dict[str, Any]:
    e, models = experiment, experiment.stability.models
    worst = max((shift for shift in e.shifts if not shift.control), key=lambda shift: shift.debt_bits.value)
    lines = 1 + len(e.shifts) + len(e.rivals) + bool(e.floor)
    cells = len({_cell(model) for model in models})
    return {
        "experiment": e,
        "heading": heading(audit, e),
        "setting": setting(e),
        "cards": [
            (figure(e.iid_bits.value), f"bits per {e.bits_per}, in distribution"),
            (figure(worst.debt_bits.value), f"bits of debt under {worst.intervention}"),
            (
                f"{figure(e.iid_probe.value)} → {figure(worst.shifted_probe.value)}",
                "probe, before and after it",
            ),
            (f"{sum(m.collapsed for m in models)} of {len(models)}", "models collapsed"),
        ],
        "sections": sections(e),
        "outcomes_plot": plot(partial(_draw_outcomes, e), height=0.9 + 0.27 * lines),
        "grid_plot": len(models) > 1 and plot(partial(_draw_grid, e), height=1.3 + 0.3 * cells),
        "cka_plot": len(models) > 1 and plot(partial(_draw_cka, e), height=3.2),
        "models": list(map(_model_row, models)),
        "contract": list(_fields(e.contract)),
    }


def _model_row(model: GridModel) -> list[object]:
    figures = (model.iid_bits, model.iid_probe, model.spread, model.target_spread, model.effective_rank)
    return [_cell(model), model.seed, *map(figure, figures), "yes" if model.collapsed else "no"]


def _fields(settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, part in settings.items():
        for table in part if isinstance(part, list) else [part]:
            pairs = table.items() if isinstance(table, dict) else ()
            given = [f"{key} = {value}" for key, value in pairs if value not in (None, [])]
            yield name, ", ".join(given) if pairs else str(table)


def _cell(model: GridModel) -> str:
    if model.decoder_units is None:
        return "outside model"
    decoder = f"decoder of {model.decoder_units}" if model.decoder_units else "linear decoder"
    return ", ".join(filter(None, (decoder, model.policy, model.mask)))


def _dots(axes: Axes, lines: Sequence[tuple[str, Estimate, str]]) -> None:
    for place, (_, (value, low, high), colour) in enumerate(lines):
        if low is not None and high is not None:
            axes.plot([low, high], [place, place], color=colour, linewidth=2)
        axes.plot(value, place, "o", color=colour, markersize=5)
    axes.set_yticks(range(len(lines)), [label(name, 28) for name, _, _ in lines])
    axes.set_ylim(len(lines) - 0.5, -0.5)


def _draw_outcomes(e: Experiment, figure: Figure) -> None:
    loss, probe = figure.subplots(1, 2)
    shifts = [(f"after {s.intervention}", s, _BEFORE if s.control else _AFTER) for s in e.shifts]
    others = [(f"rival: {rival.name}", rival.bits, _NEUTRAL) for rival in e.rivals]
    others += [(FLOORS[e.floor], e.floor_bits, COLOURS[2])] if e.floor and e.floor_bits else []
    _dots(loss, [("before", e.iid_bits, _BEFORE), *((n, s.shifted_bits, c) for n, s, c in shifts), *others])
    loss.axvline(e.iid_bits.value, color=_BEFORE, linewidth=0.8, linestyle=":")
    loss.set(title="Log-loss", xlabel=f"bits per {e.bits_per}")
    _dots(probe, [("before", e.iid_probe, _BEFORE), *((n, s.shifted_probe, c) for n, s, c in shifts)])
    probe.axvline(e.probe_chance, color=_NEUTRAL, linewidth=1, linestyle="--")
    probe.set(title="Probe for the decision", xlabel="accuracy (dashed: guessing)", xlim=(-0.03, 1.03))
    probe.set(ylim=loss.get_ylim(), yticklabels=[])  # its lines stand level with the loss's, which are named


def _draw_grid(e: Experiment, figure: Figure) -> None:
    models = e.stability.models
    cells, names = list(dict.fromkeys(map(_cell, models))), list(models[0].debt_bits)
    places = np.array([cells.index(_cell(model)) for model in models])
    debt, probe = figure.subplots(1, 2, sharey=True)
    for number, name in enumerate(names):
        style: dict[str, Any] = {"marker": MARKERS[number % len(MARKERS)], "linestyle": "", "alpha": 0.6}
        heights = places + 0.5 * ((number + 0.5) / len(names) - 0.5)
        debt.plot([model.debt_bits[name] for model in models], heights, label=label(name, 28), **style)
        probe.plot([model.shifted_probe[name] for model in models], heights, **style)
    debt.axvline(0, color=_NEUTRAL, linewidth=1)
    debt.set_yticks(range(len(cells)), [label(cell, 60) for cell in cells])
    debt.set(title="Debt", xlabel=f"bits per {e.bits_per}", ylim=(len(cells) - 0.5, -0.5))
    probe.set(title="Probe after", xlabel="accuracy", xlim=(-0.03, 1.03))
    figure.legend(loc="outside lower center", ncols=min(len(names), 4))


def _draw_cka(e: Experiment, figure: Figure) -> None:
    axes, names = figure.subplots(), [_cell(model) for model in e.stability.models]
    likeness = np.array(e.stability.cka, float)
    image = axes.imshow(likeness, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    cells = list(dict.fromkeys(names))[:: -(-len(set(names)) // _MOST_LABELLED)]
    middles = [names.index(cell) + (names.count(cell) - 1) / 2 for cell in cells]
    axes.set_yticks(middles, [label(cell, 60) for cell in cells])
    axes.set(title="Linear CKA between models", xticks=[], xlabel="the same models, in order")
    axes.grid(False)
    figure.colorbar(image, ax=axes)


def _draw_sweep(audit: Audit, figure: Figure) -> None:
    loss, debt, probe = figure.subplots(1, 3, sharex=True)
    experiments = audit.experiments

    def line(axes: Axes, estimates: Sequence[Estimate | None], name: str | None, number: int) -> None:
        values, lows, highs = np.array([one or (None,) * 3 for one in estimates], float).T
        colour = COLOURS[number % len(COLOURS)]
        axes.plot(values, color=colour, marker=MARKERS[number % len(MARKERS)], markersize=4, label=name)
        axes.fill_between(range(len(values)), lows, highs, color=colour, alpha=0.2, linewidth=0)

    line(loss, [e.iid_bits for e in experiments], "before", 0)
    line(probe, [e.iid_probe for e in experiments], None, 0)
    moving = [shift.intervention for shift in experiments[0].shifts if not shift.control]
    for number, name in enumerate(moving, 1):
        shifts = [e.shift(name) for e in experiments]
        line(loss, [shift.shifted_bits for shift in shifts], label(f"after {name}", 28), number)
        line(debt, [shift.debt_bits for shift in shifts], None, number)
        line(probe, [shift.shifted_probe for shift in shifts], None, number)
    ticks = range(0, len(experiments), -(-len(experiments) // 6))
    values = [label(str(experiments[tick].value), 20) for tick in ticks]
    slant: dict[str, Any] = {"rotation": 25, "ha": "right"} if sum(map(len, values)) > 26 else {}
    for axes, title in ((loss, "Log-loss, bits"), (debt, "Debt, bits"), (probe, "Probe accuracy")):
        axes.set(title=title, xlabel=label(str(audit.sweep)))
        axes.set_xticks(ticks, values, **slant)
    debt.axhline(0, color=_NEUTRAL, linewidth=1)
    probe.set_ylim(-0.03, 1.03)
    figure.legend(loc="outside lower center", ncols=min(len(moving) + 1, 4))
