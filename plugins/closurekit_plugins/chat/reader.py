"""Deciding which lines of an answer are equations. A line counts whole or not at all."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from closurekit.sdk import Expression, Format, Grammar, Problem, Stated, quoted

# `x = boys`, `h = half-dollars`, `x = 1st`: as likely to say what a letter stands for as to be equations.
_DESCRIPTION = re.compile(r"[^\W\d_]{2,}+(?:[-/][^\W\d_]{2,}+)*+|[0-9]++(?:st|nd|rd|th|-[^\W\d_]{2,}+)")


class _Equation(NamedTuple):
    """One link of a chain, with the names that decide whether it counts."""

    stated: Stated
    names: frozenset[str]
    """The names that it uses beyond doubt."""
    needs: frozenset[str]
    """Unless this is empty, another equation must use one of these."""
    remark: str
    """A word in brackets after it. If an equation uses that word, it may be a factor instead."""


class Chat(Format):
    name = "chat"
    extensions = (".md",)
    reads_fences = True
    grammar = Grammar.from_package("closurekit_grammars", "chat.lark")
    guide = (
        "Answer in your own words, and put each linear equation on a line of its own. For example:\n"
        "There are two unknowns.\nx + y = 10\ny = 2*x + 1"
    )
    examples = (
        "Let x be boys.\n\n1. **Total:** x + y = $5,100 (in all)\n- \\( y = \\frac{1}{2}x \\)\n",
        "$$\n\\begin{aligned}\na_{1} &= b = 2 \\cdot 3 \\\\\nc &= a_{1} \\times 4.\n\\end{aligned}\n$$\n",
    )

    def decode(self, text: str) -> Iterator[Stated | Problem]:
        # Every command loads this module, and compiling the patterns would slow each one.
        from closurekit_plugins.chat.markup import candidate_lines

        equations: list[_Equation] = []
        for line in candidate_lines(text):
            try:
                equations += self._equations(line.text, line.at)
            except Problem as problem:
                if problem.code != "syntax":  # what does not parse is prose
                    yield Problem(problem.code, problem.message, line.at)
        used = {name for equation in equations for name in equation.names}
        for stated, _, needs, remark in equations:
            if (not needs or needs & used) and remark not in used:
                yield stated

    def _equations(self, line: str, at: int) -> list[_Equation]:
        """All that one line states. Raises a Problem if any part of it is not an affine equation."""
        from closurekit_plugins.chat import markup

        parsed = []
        for whole in markup.rows(line):
            row, remark = markup.split_remark(whole)
            plain = markup.plain(row)
            parsed.append((row, plain, remark, self.grammar.parse(plain).children))
        equations = []
        for row, plain, remark, sides in parsed:
            if mixed := markup.MIXED_NUMBER.search(row):
                message = f"{quoted(mixed[0])} could be a sum or a product; put in the `+` or the `*`"
                raise Problem("ambiguous-number", message)
            described = len(sides) == 2 and _DESCRIPTION.fullmatch(plain.partition("=")[2].strip())
            word = unicodedata.normalize("NFC", remark)
            for left, right in pairwise(sides):
                if left.mentions or right.mentions:
                    equations.append(_link(left, right, at, bool(described), word))
        return equations


def _link(left: Expression, right: Expression, at: int, described: bool, remark: str) -> _Equation:
    stated = Stated(left.equals(right), at)
    if described:
        return _Equation(stated, frozenset(left.mentions), frozenset(right.mentions), remark)
    return _Equation(stated, frozenset(left.mentions + right.mentions), frozenset(), remark)
