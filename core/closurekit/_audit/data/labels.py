"""From the decision's labels to classes numbered from 0."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from closurekit._audit.data.cells import MISSING_OR_SIGN, meaning, tidy_name
from closurekit._audit.settings import shown
from closurekit._errors import InputError
from closurekit._plugins.contracts.interventions import Array

MAX_CLASSES = 1000


class Classes(NamedTuple):
    numbers: Array
    """Of each row."""
    names: tuple[str, ...]


def has_label(labels: Sequence[str]) -> Array:
    missing = {label for label in set(labels) if label.strip().casefold() in MISSING_OR_SIGN}
    return np.array([label not in missing for label in labels], bool)


def classes(name: str, labels: Sequence[str], place: Callable[[int], str]) -> Classes:
    """The class of each label. `place` says where a row is. The numbering depends on no row's position."""
    spellings = set(labels)
    if len(spellings) > 4 * MAX_CLASSES:
        raise _too_many(name, len(spellings))
    meanings = {label: meaning(label) for label in sorted(spellings)}
    meant = [meanings[label] for label in labels]
    counts = Counter(meant)
    folded: dict[str, str] = {}
    for label in counts:
        if label.casefold() in MISSING_OR_SIGN:
            row = meant.index(label)
            raise InputError(f"{place(row)}: the decision {shown(name)} is missing ({shown(labels[row])})")
        if (other := folded.setdefault(label.casefold(), label)) != label and len(label) > 1:
            raise InputError(
                f"{place(meant.index(label))}: the decision has both {shown(other)} and {shown(label)}; "
                "spell one class one way, and let two differ in more than letter case"
            )
    if len(counts) < 2:
        raise InputError(f"the decision {shown(name)} has only one class; a probe needs two or more")
    if len(counts) > min(MAX_CLASSES, len(labels) // 2):
        raise _too_many(name, len(counts))
    for label, count in counts.items():
        if count == 1:
            raise InputError(
                f"{place(meant.index(label))}: the class {shown(label)} of {shown(name)} has only this row "
                "(a slip, or a row of totals?); mend or drop it"
            )
    numbers = {label: number for number, label in enumerate(sorted(counts))}
    spelled = {meanings[label]: tidy_name(label) for label in reversed(meanings)}
    return Classes(np.array([numbers[label] for label in meant]), tuple(spelled[label] for label in numbers))


def unseen_classes(training_code: Array, held_out: Array) -> tuple[str, ...]:
    """A note, if some held-out rows are of a class that the probe cannot have learnt."""
    if not (count := int(np.isin(held_out, training_code, invert=True).sum())):
        return ()
    return (
        f"Of the {len(held_out):,} held-out rows, {count:,} are of a class that no training row has, so the "
        "probe misses them all. Are the labels spelled alike in both?",
    )


def _too_many(name: str, count: int) -> InputError:
    return InputError(
        f"the decision {shown(name)} takes {count:,} values; expected at most {MAX_CLASSES:,} classes that "
        "repeat among the rows. Cut a real-valued decision into bins"
    )
