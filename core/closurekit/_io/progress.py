"""Progress on standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(
    items: Iterable[Any] | None = None, *, total: int | None, unit: str, shown: bool, done: int = 0
) -> "tqdm[Any]":
    """A bar in a terminal, and a line now and then in a log. Quick work shows nothing."""
    pause = 0.1 if sys.stderr.isatty() else 10
    timing: dict[str, Any] = {"mininterval": pause, "delay": pause, "leave": False}
    return tqdm(items, total=total, initial=done, unit=f" {unit}", disable=not shown, **timing)
