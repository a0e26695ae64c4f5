"""Turning the equations that are found in an answer into facts."""

import re
from collections.abc import Iterator
from itertools import pairwise

from closurekit.sdk import Format, Grammar, PassedOver, Problem, Stated, find_equations, quoted
from closurekit_plugins.chat.restatements import Link, restatements

_MIXED_NUMBER = re.compile(r"([0-9]+)⊕([0-9]+)/([0-9]+)")


class Chat(Format):
    name = "chat"
    version = "2"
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

    def decode(self, text: str) -> Iterator[Stated | Problem | PassedOver]:
        links: list[Link] = []
        for found in find_equations(text):
            if found.doubt:
                yield PassedOver(found.doubt, found.at)
                continue
            try:
                links += self._links(found.sides, found.unit, found.at)
            except Problem as problem:
                if problem.code == "syntax":
                    yield PassedOver("it does not parse as an equation", found.at)
                else:
                    yield Problem(problem.code, problem.message, found.at)
        restated = restatements(links)
        for place, link in enumerate(links):
            yield PassedOver(restated[place], link.at) if place in restated else Stated(link.fact, link.at)

    def _links(self, sides: tuple[str, ...], unit: str, at: int) -> list[Link]:
        """All that one chain states. Raises a Problem if any part of it is not an affine equation."""
        chain = "=".join(sides)
        if "⊕" in chain and (mixed := _MIXED_NUMBER.search(chain)):
            written = quoted(rf"{mixed[1]}\frac{{{mixed[2]}}}{{{mixed[3]}}}")
            message = f"{written} could be a sum or a product; put in the `+` or the `*`"
            raise Problem("ambiguous-number", message)
        parsed = zip(self.grammar.parse(chain).children, sides, strict=True)
        return [
            Link(left.equals(right), left, right, written, unit, at)
            for (left, _), (right, written) in pairwise(parsed)
            if left.mentions or right.mentions
        ]
