"""The figures of docs/audit-reference.md: the lab, the horizon case, and each game's detections.

python tests/audit/measure.py [FIRST_SEED]
"""

import sys
from collections import Counter

from cases import PLANTED, planted

from closurekit import audit

FIRST = int(sys.argv[1]) if len(sys.argv) > 1 else 5000
SEEDS = range(FIRST, FIRST + 20)
ONE_MODEL = {
    "interventions": ["randomise"],
    "baselines": {"rivals": [], "full_context_units": 0},
    "stability": {"seeds": 1},
}
AUGMENTED = {"target": ["core", "planted", "harmless"]}
GAMES = {
    "reconstruct": {"game": "reconstruct"},
    "reconstruct, spans": {"game": {"name": "reconstruct", "mask": "spans"}},
    "future": {"game": "future"},
    "future, 7 negatives": {"game": {"name": "future", "negatives": 7}},
    "latent": {"game": "latent"},
    "views": {"game": "views"},
    "views, strong augmentations": {
        "game": {"name": "views", "mask_rate": 0.6, "augment": ["mask", "noise"], "noise": 1.0},
        "columns": AUGMENTED,
        "encoder": {"units": 3},
    },
}


def span(values):
    return f"{min(values):.3f} to {max(values):.3f}"


def lab():
    for runs in zip(*(audit.lab(seed=seed).policies for seed in SEEDS[:8]), strict=True):
        keys = ["iid_bits", "shifted_bits", "debt_bits", "iid_probe", "shifted_probe"]
        print(runs[0].policy, {key: span([getattr(run, key) for run in runs]) for key in keys}, flush=True)


def horizon():
    for steps in (1, 6):
        contract = ONE_MODEL | {
            "data": {"generator": "horizon", "test_rows": 40_000},
            "game": {"name": "future", "horizon": steps},
            "encoder": {"units": 1},
            "stability": {"seeds": 1, "policies": ["counterfactual_mask"]},
        }
        grids = [audit.run(contract | {"seed": seed}).experiments[0].stability.models for seed in SEEDS[:8]]
        print(
            f"horizon {steps}: without the cue {span([hidden.iid_bits for _, hidden in grids])},",
            f"with it {span([seen.iid_bits for seen, _ in grids])},",
            f"probe {span([seen.iid_probe for seen, _ in grids])}",
            flush=True,
        )


def detections():
    for name, tables in GAMES.items():
        for column in ("planted", "harmless"):
            columns = PLANTED | tables.get("columns", {}) | {"shortcut": column}
            contract = ONE_MODEL | tables | {"columns": columns}
            runs = (audit.run(contract | {"seed": seed}, data=planted(seed, rows=5000)) for seed in SEEDS)
            shifts = [run.experiments[0].shift("randomise") for run in runs]
            print(f"{name}, {column}: {dict(Counter(shift.pattern for shift in shifts))},", end=" ")
            print("debt", span([shift.debt_bits.value for shift in shifts]), flush=True)


if __name__ == "__main__":
    lab()
    horizon()
    detections()
