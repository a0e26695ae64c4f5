"""From a row of Markdown, LaTeX and Unicode to plain text, in four steps.

Nothing here decides what is an equation. Markup gives way to a space wherever its removal could join two
tokens, and what is not understood is left in place, where it puts its equation in doubt. Every pattern is
anchored or stops at its own next opener, which keeps the work linear.

Some marks remain: `⟦ ⟧` around maths that holds an equation, `⟪ ⟫` around an equation set off in another way,
`‹` before upright text inside maths, and `;` for whatever ends an equation, such as an arrow.
"""

import re
import unicodedata
from collections.abc import Callable

_Rewrites = list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]]

_CHARACTERS = {
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width forms
    **{ord(char): f"{sign} " for char, sign in zip("，、。।：；", ",,..:;", strict=True)},
    **dict.fromkeys(map(ord, "−‐‑‒﹣"), "-"),
    **dict.fromkeys(map(ord, "─―"), "—"),
    **dict.fromkeys(map(ord, "×⋅∙∗✕✖"), " * "),
    **dict.fromkeys(map(ord, "÷⁄∕"), "/"),
    **dict.fromkeys(map(ord, "\xa0\u2007\u200a\u3000"), " "),
    **dict.fromkeys(map(ord, "\u2009\u202f"), "\\,"),
    **dict.fromkeys(map(ord, "\t\u2002\u2003"), "  "),
    **dict.fromkeys(map(ord, "\u200b\ufe0f\ufeff"), ""),
    **dict.fromkeys(map(ord, "←→⇒⟹⟶⇔⟺➜➡∴∵✓✔✅👉"), " ; "),
    **dict.fromkeys(map(ord, "⟦⟧⟪⟫‹⊕"), "?"),
    **dict(zip(map(ord, "“”’【】"), '""\'[]', strict=True)),
}
_GREEK = "alpha beta gamma delta epsilon theta lambda mu rho sigma tau phi omega"
_LETTERS = dict(zip(_GREEK.split(), "αβγδεθλμρστφω", strict=True))
_COMMANDS = {
    **_LETTERS,
    **dict.fromkeys(("cdot", "times", "ast"), " * "),
    **dict.fromkeys(("quad", "qquad", "hfill"), "  "),
    **dict.fromkeys(("dots", "ldots", "cdots"), "…"),
    **dict.fromkeys(("approx", "simeq"), "≈"),
    **dict.fromkeys(("displaystyle", "nonumber", "notag", "hline", "angle", "degree", "pounds", "euro"), " "),
    **dict.fromkeys(("implies", "iff", "therefore", "because", "checkmark", "land", "to"), " ; "),
    "newline": " ; ",
    "div": " / ",
    "sqrt": "√",
}
_UPRIGHT = r"\\(?:text(?:rm|it|bf|normal)?|math(?:rm|it)|mbox|operatorname)\s*+"


def _compiled(*rewrites: tuple[str, str | Callable[[re.Match[str]], str]]) -> _Rewrites:
    return [(re.compile(pattern), replacement) for pattern, replacement in rewrites]


def _compatible(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[0]).replace("−", "-").replace("⁄", "/")


def _set_off(marks: str) -> Callable[[re.Match[str]], str]:
    """Delimiters show where an equation ends. Around anything less they show nothing."""

    def replace(match: re.Match[str]) -> str:
        inner = match[match.lastindex or 0]
        if "=" in inner.strip()[1:-1]:
            return marks[0] + inner + marks[1]
        after = match.string[match.end() : match.end() + 1]
        before = match.string[match.start() - 1 : match.start()]
        return " " * before.isalnum() + inner.strip() + " " * after.isalnum()

    return replace


def _command(match: re.Match[str]) -> str:
    return " ; " if match[1].lower().endswith("rightarrow") else _COMMANDS.get(match[1], match[0])


_UNICODE = _compiled(
    (r"[₀-₉ₐ-ₜ]++", lambda match: "_" + _compatible(match)),
    (r"[⁰¹²³⁴-⁹⁻]++", lambda match: f"^({_compatible(match)})"),
    (r"[¼-¾⅐-⅞]", lambda match: "\\vulgar{%s}{%s}" % tuple(_compatible(match).split("/"))),  # noqa: UP031
    (r"[\U0001d400-\U0001d7ffℎ]", _compatible),
)
_DELIMITERS = _compiled(
    (r"<<[^<>]*+>>|\\\$|https?://\S++", ""),  # a calculator's note, a dollar sign, a link
    (r"<sub>(\w++)</sub>", r"_\1"),
    (r"<sup>([^<>]*+)</sup>", r"^(\1)"),
    (r"</?(?:b|i|em|strong|code)>|<\|\w+_of_box\|>|(?<==) *+<answer>", " "),
    (r"</?(?:answer|br ?/?|p|li|td)>|</s>|<\|\w++\|>|<?(?<![-=])[-=]{1,9}+>", " ; "),
    (r"\\\(((?:[^\\]|\\[^()])*+)\\\)|\\\[((?:[^\\]|\\[^\[\]])*+)\\\]|\$\$([^$]*+)\$\$", _set_off("⟦⟧")),
    # `$20 + $2` is money: maths does not end before a digit, nor after a space if it starts with one.
    (r"(?<![\w$])\$(?:((?!\d)[^$]++)|([^$]++)(?<=\S))\$(?!\d)", _set_off("⟦⟧")),
    (r"\\[(\[]|\$\$(?=.)|\\begin\{array\}\{[lcr|@{} ]*\}|\\begin\{[^{}]*+\}", "⟦"),
    (r"\\[)\]]|\$\$|\\end\{[^{}]*+\}", "⟧"),
    (r"(?<![\w)*])\*{2,3}(?=\S)((?:[^*]|\*(?!\*))*+)(?<=\S)\*{2,3}(?![\w(])", _set_off("⟪⟫")),
    (r"(?<!\S)__(?=[^\s_])((?:[^_]|_(?!_))*+)(?<=\S)__(?![\w(])", _set_off("⟪⟫")),
    (r"^([*_])(?!\s)(.*=.*)(?<!\s)\1\.?$", _set_off("⟪⟫")),
    (r"(?<![\w)*])\*(\w++|[^\s*][^*=]*+=[^*]*+)(?<=\S)\*(?![\w(*])", _set_off("⟪⟫")),
    (r"`++([^`]*+)`++|\"([^\"]*+)\"|(?<!\w)'([^']*+)'(?!\w)", _set_off("⟪⟫")),
    (r"[$€£][0-9.]++[kKMB]\b(?!\s*+[-+=])", "?"),  # `$5k` may be thousands
    (r"\*\*(?<=:\*\*)|`|[$€£¥₹∠]|\b(?:Rs\.?|USD) ?(?=[0-9])", ""),
)
_LATEX = _compiled(
    (r"(?<=[0-9])(?:(?:\{,\}|,(?=\\))(?:\\[!,] ?)?|\\, ?)(?=[0-9]{3}(?![0-9]))", ","),
    (r"(?<=[0-9])\{,\}(?=[0-9])", ","),
    (r"\^\s*+(?:\\circ|\{\\circ\})(?: ?[CF]\b)?|[°º](?:[CF]\b)?", ""),
    (r"\\([_%])", r"\1"),
    (rf"_{_UPRIGHT}\{{(\w++)\}}|_\{{{_UPRIGHT}\{{(\w++)\}}\}}", r"_\1\2"),
    (r"_\{(\w++)\}(?!\w)", r"_\1"),
    (rf"{_UPRIGHT}\{{(\s*+)([^{{}}]*+)\}}", r"\1‹\2"),
    (r"(?<=\s)‹(?=\()", " "),
    (r"\\(?:tag\*?|label|hspace\*?)\{[^{}]*+\}", "  "),
    (r"\\left\s*+\\\{|\\(?:left|right)\s*+\.|\\right\s*+\\\}|\\[{}]", " ; "),
    (r"\\(?:left|right|[bB]igg?[lr]?)\s*+(?=[()\[\]])|\\!", ""),
    (r"\\[,:]|(?<=[\w}])~(?=[\\‹A-Za-z])", "\u2009"),
    (r"\\[; ]|&", "  "),
    (r"\\[dtc]?frac(?![A-Za-z]{3})\s*+", r"\\frac"),
    (r"\\frac(\w)", r"\\frac{\1}"),
    (r"(\\frac\{[^{}]*+\})\s*+(\w)", r"\1{\2}"),
    (r"\\([A-Za-z]++)", _command),
)
_NUMBERS = _compiled(
    (r"(?<![\w.,])[1-9][0-9]{0,2}+(?:,[0-9]{3})++(?![0-9]|,[0-9])", lambda match: match[0].replace(",", "")),
    (r"(?<![\w./^])([0-9]++)"
     r"(?: ?\\vulgar\{([0-9]++)\}\{([0-9]++)\}| ([0-9]{1,2})/([0-9]{1,2})(?![0-9]|\.[0-9]))",
     lambda match: "({}+{}/{})".format(*filter(None, match.groups()))),
    # LaTeX writes two and a half as it writes two times a half, so the pair stays in sight as `(2⊕1/2)`.
    (r"(?<![\w.^])([0-9]++)\s*+\\frac\{([0-9]++)\}\{([0-9]++)\}", r"(\1⊕\2/\3)"),
    (r"\\(?:frac|vulgar)\{([\w.]++)\}\s*+\{([\w.]++)\}", r"{\1/\2}"),
    # Square brackets group a sum. Around anything else they may be an index or a citation.
    (r"\[(?=[^\[\]]*[-+=])([^\[\]]*+)\]", r"(\1)"),
)  # fmt: skip
# A row without any of these is left alone by every rewrite, and most rows have none.
_MAY_HOLD_MARKUP = re.compile(r"[^A-Za-z0-9 =+\-/().,:;?!%^]|[0-9][, ][0-9]|://|Rs|USD")
_BRACES = re.compile(r"\\(frac|boxed|fbox|mathbf|boldsymbol|underline|textbf|text)\s*+\{|\}\s*+\{|[{}]")


def plain(row: str, displayed: bool) -> str:
    """The row without its markup. `displayed` says that it lies inside displayed maths."""
    if not row.isascii():
        row = _rewritten(unicodedata.normalize("NFC", row).translate(_CHARACTERS), _UNICODE)
    if _MAY_HOLD_MARKUP.search(row):
        row = _without_braces(_rewritten(_rewritten(_rewritten(row, _DELIMITERS), _LATEX), _NUMBERS))
    return "⟦" * displayed + row


def _rewritten(row: str, rewrites: _Rewrites) -> str:
    for pattern, replacement in rewrites:
        row = pattern.sub(replacement, row)
    return row


def _without_braces(row: str) -> str:
    """A fraction becomes `{{a}/{b}}`, where braces are brackets. A box or a font leaves its content."""
    opened: list[str] = []

    def brace(match: re.Match[str]) -> str:
        if not match[0].startswith("}"):
            opened.append(match[1] or "group")
            return {"frac": "{{", "group": "{"}.get(opened[-1], " ")
        closed = opened.pop() if opened else "group"
        if match[0].endswith("{"):
            opened.append("denominator")
            return "}/{" if closed == "frac" else "?"
        return {"denominator": "}}", "group": "}", "frac": "?"}.get(closed, " ")

    return _BRACES.sub(brace, row)
