"""Small data and quick contracts that the audit's tests share."""

import numpy as np

from closurekit import audit

QUICK = {
    "game": {"name": "reconstruct", "mask_rate": 0.75},
    "interventions": ["randomise"],
    "encoder": {"units": 3},
    "training": {"epochs": 15, "rate": 0.03},
    "probe": {"steps": 30},
    "scoring": {"resamples": 200},
    "baselines": {"rivals": [], "full_context_units": 0},
    "stability": {"seeds": 1},
}
PLANTED = {"shortcut": "planted", "decision": "y", "target": "core", "visible": "*"}


def planted(seed=0, rows=1500):
    """A fair class, twelve bits that agree with it weakly, one that agrees strongly, and a coin."""
    rng = np.random.default_rng([seed, 99])
    y = rng.integers(2, size=rows)
    return {
        "core": (rng.random((rows, 12)) < 0.7) == y[:, None],
        "planted": (rng.random(rows) < 0.97) == y,
        "harmless": rng.integers(2, size=rows),
        "y": y,
    }


def experiment(data=None, *, arguments=None, **tables):
    """The one experiment of the quick contract with these tables in place of its own."""
    source = {} if data is None else {"columns": PLANTED}
    (found,) = audit.run(QUICK | source | tables, data=data, **arguments or {}).experiments
    return found


def generated(generator="regime_bits", *, arguments=None, rows=(2000, 1000), **tables):
    source = {"generator": generator, "train_rows": rows[0], "test_rows": rows[1]}
    (found,) = audit.run(QUICK | {"data": source} | tables, **arguments or {}).experiments
    return found


def entropy(chance):
    return -chance * np.log2(chance) - (1 - chance) * np.log2(1 - chance)
