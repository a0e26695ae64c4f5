"""The scan's figures in docs/audit-reference.md, beside scikit-learn's `permutation_importance`.

python tests/scan/measure.py [FIRST_SEED]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.model_selection import train_test_split

from closurekit import audit

sys.path.insert(0, str(Path(__file__).parents[1] / "audit"))
from real_tables import TABLES, with_plants

FIRST = int(sys.argv[1]) if len(sys.argv) > 1 else 5000


def importances(frame, decision, names, seed):
    """Those of a random forest, on the columns that the scan used, with categories as their codes."""
    frame = frame.dropna(subset=decision)
    cells = frame[names].apply(lambda c: c if c.dtype.kind in "if" else c.factorize(sort=True)[0])
    train, test, known, answers = train_test_split(cells, frame[decision], test_size=0.3, random_state=seed)
    forest = RandomForestClassifier(50, random_state=seed).fit(train, known)
    found = permutation_importance(forest, test, answers, n_repeats=5, random_state=seed)
    return dict(zip(names, found.importances_mean, strict=True))


def as_a_number(frame, decision, seed):
    """The leak is the class's number with a little noise, which no reader can take for categories."""
    codes = frame[decision].factorize(sort=True)[0]
    return frame.assign(leak=codes + np.random.default_rng(seed).normal(0, 0.15, len(codes)))


def measure(name, numeric=False):
    counts, drops = Counter(), []
    for seed in range(FIRST, FIRST + 20):
        frame, decision = with_plants(name, seed)
        frame = as_a_number(frame, decision, seed) if numeric else frame
        columns = {one.column: one for one in audit.scan(frame, decision=decision, seed=seed).columns}
        peer = importances(frame, decision, list(columns), seed)
        counts["leak first"] += next(iter(columns)) == "leak"
        counts["leak flagged"] += columns["leak"].leaned_on
        counts["coin flagged"] += columns["coin"].leaned_on
        counts["first by debt"] += max(columns, key=lambda one: columns[one].debt_bits.value) == "leak"
        counts["first by permutation_importance"] += max(peer, key=peer.get) == "leak"
        drops.append([columns["leak"].probe_drop.value, peer["leak"]])
    ours, theirs = np.mean(drops, axis=0)
    print(
        name + ", numeric leak" * numeric, dict(counts), f"mean drop {ours:.2f} and {theirs:.2f}", flush=True
    )


if __name__ == "__main__":
    for table in TABLES:
        measure(table)
    measure("penguins, species", numeric=True)
