"""A format's Lark grammar, built on first use, with its expressions evaluated as they are parsed."""

import re
import threading
import unicodedata
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput
from lark.load_grammar import FromPackageLoader

from closurekit._affine.limits import LimitExceeded, Limits, active_limits
from closurekit._syntax.diagnostics import quoted
from closurekit._syntax.expressions import Expression, evaluate
from closurekit._syntax.messages import Wording

_PACKAGE = "closurekit_grammars"
_PREFIX = "expression__"

# Lark does not import `%ignore`, so a grammar that uses the shared one gets its spaces here.
_SPACES = "\n%import expression (_SPACE)\n%ignore _SPACE\n"
_BUILDING = threading.Lock()
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Grammar:
    """An LALR grammar in Lark's notation.

    `start` is a whole code. A list of statements also has the rule `statement` and the terminal `_SEP`
    between two. `%import expression (expr, NAME)` brings in the shared expressions and their spaces.

    For error messages, `example` is a well-formed statement, `labels` describes terminals in words, and
    `hints` maps a regular expression to advice that is given when it matches a malformed statement.
    """

    def __init__(
        self,
        source: str,
        *,
        example: str = "",
        labels: Mapping[str, str] | None = None,
        hints: Mapping[str, str] | None = None,
    ) -> None:
        self.source = source
        self._wording = Wording(example, labels or {}, hints or {})
        self._shared = bool(re.search(r"^%import\s+expression\b", source, re.MULTILINE))
        self._built: Lark | None = None

    @classmethod
    def from_package(cls, package: str, file: str, **wording: Any) -> "Grammar":
        """The grammar in a `.lark` file that ships inside `package`."""
        return cls(files(package).joinpath(file).read_text("utf-8-sig"), **wording)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_built": None}

    def _build(self, *, strict: bool = False) -> Lark:
        by_statement = re.search(r"^[?!]?statement\s*:", self.source, re.MULTILINE)
        return Lark(
            self.source + _SPACES if self._shared else self.source,
            parser="lalr",
            start=["start", "statement"] if by_statement else ["start"],
            transformer=_Evaluator() if self._shared else None,
            import_paths=[FromPackageLoader(_PACKAGE)],
            strict=strict,
        )

    @property
    def _lark(self) -> Lark:
        if self._built is None:
            with _BUILDING:
                self._built = self._built or self._build()
        return self._built

    @cached_property
    def _boundaries(self) -> re.Pattern[str]:
        """Matches separators, and comments, inside which a separator is none."""
        patterns = {terminal.name: terminal.pattern.to_regexp() for terminal in self._lark.terminals}
        if "_SEP" not in patterns or "statement" not in self._lark.options.start:
            raise ValueError("the grammar needs a rule `statement`, and a terminal `_SEP` used in `start`")
        comment = [f"(?:{patterns['_COMMENT']})"] if "_COMMENT" in patterns else []
        return re.compile("|".join([*comment, f"(?P<separator>{patterns['_SEP']})", r"(?P<end>\Z)"]))

    def parse(self, text: str, rule: str = "start") -> Any:
        """Parse all of `text` as `start` or `statement`: a Lark tree, with Expression leaves.

        Raises a Problem whose `at` is an offset into `text`.
        """
        limits = active_limits.get()
        try:
            if text.isascii() and (len(text) <= limits.depth or sum(map(text.count, "([{")) <= limits.depth):
                return self._lark.parse(text, rule)
            return self._parse_by_token(text, rule, limits)
        except UnexpectedInput as error:
            raise self._wording.problem(error, text, self._lark, whole=rule == "start") from None

    def _parse_by_token(self, text: str, rule: str, limits: Limits) -> Any:
        """The slower way, which looks at each token: to count brackets, and to check and normalise names."""
        parser = self._lark.parse_interactive(text, rule)
        depth, token = 0, None
        for token in parser.lexer_thread.lex(parser.parser_state):
            depth = max(0, depth + _BRACKETS.get(token, 0))
            if depth > limits.depth:
                raise LimitExceeded(limits, "depth", token.start_pos or 0)
            is_name = self._shared and token.type.endswith("NAME") and not token.isascii()
            parser.feed_token(_checked_name(token) if is_name else token)
        return parser.feed_eof(token)


def _evaluate(parts: list[Any]) -> Expression:
    if len(parts) == 1:
        only = parts[0]
        if type(only) is Token and only.type == "NAME":
            return Expression({only.value: 1}, 0, only.start_pos or 0)
    return evaluate(parts, active_limits.get())


class _Evaluator:
    """Lark's inline transformer. It holds no state, so threads share it."""

    def __getattr__(self, rule: str) -> Callable[[list[Any]], Any]:
        name = rule.removeprefix(_PREFIX)
        if name == "expr":
            return _evaluate
        if name == rule or name.isupper():  # Lark asks about terminals too
            raise AttributeError(rule)
        return lambda parts: Tree(name, parts)


def _checked_name(token: Token) -> Token:
    """Python's `re` has no class for identifiers, so what the grammar admits beyond ASCII is tested here."""
    name = unicodedata.normalize("NFC", token)
    for place, char in enumerate(name):
        if not char.isascii() and (char == "·" or not ("_" * bool(place) + char).isidentifier()):
            at = (token.start_pos or 0) + max(0, token.find(char))
            raise Wording.stray(
                char, at, f"cannot be part of the name {quoted(name)}" if name != char else ""
            )
    return token.update(value=name)
