"""The format `declarative`: the facts are the [[eq ...]] spans in a model's answer."""

import re

from closurekit.sdk import Format, Grammar, Problem, Stated, hookimpl

GRAMMAR = """
start: "[[eq" expr "=" expr "]]"

%import expression (expr, NAME)
"""

# A span that never closes stops at the next bracket or line, where the grammar refuses it.
SPAN = re.compile(r"\[\[eq\b[^\[\]\r\n]*(?:\]\])?")


class Declarative(Format):
    name = "declarative"
    extensions = (".decl",)
    reads_fences = True
    grammar = Grammar(GRAMMAR, example="[[eq y = 2*x + 3]]")
    guide = "Explain in your own words, and mark each linear equation like this: [[eq y = x + 3]]"
    examples = ("Ann has [[eq a = 2]], and Bo has three more: [[eq b = a + 3]].",)

    def decode(self, text):
        for span in SPAN.finditer(text):
            try:
                left, right = self.grammar.parse(span[0]).children
                yield Stated(left.equals(right), span.start())
            except Problem as problem:
                yield problem.moved(span.start())

    def encode(self, facts, *, goal, measure):
        return "\n".join(f"[[eq {fact}]]" for fact in facts)


@hookimpl
def register_formats():
    return [Declarative()]
