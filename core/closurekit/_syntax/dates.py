"""Dates in the formats for equations, where `2027-03-15` would silently be 2009."""

import re
from typing import Any

from closurekit._facts.values import day_number
from closurekit._syntax.diagnostics import Problem, quoted
from closurekit._syntax.tables import Word

DATE_LIKE = re.compile(r"((?:19|20|21)[0-9]{2})[-−]([0-9]{1,2})[-−]([0-9]{1,2})")


def refuse_dates(parts: list[Any]) -> None:
    """Raise a Problem where five tokens touch and spell a day of the years 1900 to 2199."""
    for place, year in enumerate(parts[:-4]):
        if type(year) is Word and len(year) == 4 and year.isdigit():
            run = parts[place : place + 5]
            if all(type(part) is Word for part in run) and (found := DATE_LIKE.fullmatch("".join(run))):
                at = year.start_pos or 0
                touching = run[4].start_pos == at + found.start(3)
                if touching and day_number(f"{year}-{found[2]:0>2}-{found[3]:0>2}"):
                    advice = "state dates in the format `facts`, and write a subtraction with spaces"
                    message = f"{quoted(found[0])} could be a date or a subtraction; {advice}"
                    raise Problem("ambiguous-number", message, at)
