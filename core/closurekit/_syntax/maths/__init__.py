"""The one reader of the maths in a model's free text, which `chat` and `read` share.

`rows` cuts the text into rows, `markup` makes each one plain, `tokens` and `sides` find its expressions, and
`equations` keeps those around an equals sign whose two ends are beyond doubt.
"""

from collections.abc import Collection
from typing import NamedTuple


class FoundEquation(NamedTuple):
    """A chain such as `y = x + 3 = 5`, or an equals sign that was passed over."""

    at: int
    """The offset of its row in the text."""
    sides: tuple[str, ...] = ()
    """Two or more, in the shared expression syntax. There are none if it was passed over."""
    unit: str = ""
    """The word after its last number, as in `14 hours`."""
    doubt: str = ""
    """Why it was passed over."""


def find_equations(text: str, names: Collection[str] = ()) -> list[FoundEquation]:
    """The equations in prose, Markdown and LaTeX, in order. `names` are words known to be unknowns.

    >>> find_equations(r"So \\( t = \\frac{d}{4} = 4.5 \\) hours.")[0].sides
    ('t', '(d/4)', '4.5')
    """
    # Every command loads the SDK, and compiling the patterns would slow each one.
    from closurekit._syntax.maths.equations import equations_in

    return equations_in(text, names)
