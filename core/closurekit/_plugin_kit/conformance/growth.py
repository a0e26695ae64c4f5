"""Whether time grows in proportion to size.

Steps of Python code would miss a regular expression that backtracks, so this reads the thread's CPU clock,
which other processes hardly disturb. The margin is wide: 8 times the size costs 8 times the time if the
work is linear and 64 times if it is quadratic, and a plugin fails past 24, three times running.
"""

from collections.abc import Callable
from time import thread_time
from typing import TypeVar

from closurekit._plugin_kit.conformance.check import ConformanceError

T = TypeVar("T")

_STRETCH = 8
_MOST = 24
_TOO_SHORT = 0.002
"""Seconds. A run counts as at least this long, so that noise in a short one cannot fail a plugin."""
_ENOUGH = 0.08


def _seconds(work: Callable[[T], object], given: T) -> float:
    start = thread_time()
    work(given)
    return thread_time() - start


def require_linear(work: Callable[[T], object], grow: Callable[[int], T], what: str, largest: int) -> None:
    """Grow the input until one run is long enough to time, and compare it with one of an eighth the size."""
    size = _STRETCH
    while (slow := _seconds(work, large := grow(size))) < _ENOUGH and size < largest:
        size += 2 if size < 32 else size  # small steps first, or exponential work would never return
    small = grow(size // _STRETCH)
    allowed = _MOST * size / (size // _STRETCH) / _STRETCH
    for attempt in range(3):
        slow = _seconds(work, large) if attempt else slow
        if slow < allowed * _TOO_SHORT or slow < allowed * _seconds(work, small):
            return
    raise ConformanceError(
        f"size {size:,} took {slow:.2f} s, over {allowed:.0f} times as long as size {size // _STRETCH:,}; "
        "look for a pattern that backtracks, or a loop over all that came before",
        f"{what}, which at size 3 is {grow(3)!r}",
    )
