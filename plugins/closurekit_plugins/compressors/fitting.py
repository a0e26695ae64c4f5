"""The search that every compressor with a dial makes."""

from bisect import bisect_right
from collections.abc import Callable

from closurekit.sdk import Measure


def longest_fit(text_at: Callable[[int], str], steps: int, allowance: int, count: Measure) -> str:
    """The last text that fits, of `steps` that grow longer. Where none fits, the empty text."""
    fitting = bisect_right(range(steps), allowance, key=lambda step: count(text_at(step)))
    return text_at(fitting - 1) if fitting else ""
