"""What a reader is asked, and finding the numbers in its answer.

The answer is not decoded as a code: the solver would then do the reader's work, and copying the
equations back would count as recovering every value.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction

from closurekit._plugins.contracts.formats import Format
from closurekit._syntax.wrapping import unwrap

_QUESTION = """\
{introduction}

{text}

Work out the value of: {names}
End your reply with one line for each, in the form `name = number`. Write a fraction as 7/2. \
Where a value cannot be known, write `name = unknown`.
"""

_ROW_END = re.compile(r"\\\\|\\q?quad\b|\\(?:begin|end)\{[a-z*]+\}")
_MARKUP = re.compile(r"""\\(?:boxed|text|mathrm|mathbf)\b|\\[()\[\],; ]|[`$"'{}&]|\*\*""")
_FRACTION = re.compile(r"\\[dt]?frac\{(-?[0-9]+)\}\{([0-9]+)\}")
# `x = 5 (since y = 2)` and `x = 5 # given` give x; `x = 2 (y + 1)` does not.
_REMARK = re.compile(r"[ ]\((?:given|[^\W\d]+[ ][^\W\d][^()\n]*|≈?[ ]?-?[0-9]+\.[0-9]+)\)|[ ]#[ ].*")
_SENTENCE_END = re.compile(r"[\n;]|\.(?=\s)")
_CLAUSE_END = re.compile(r"(,(?![0-9])|\band\b)")
_RATIO = re.compile(r"\w(?::|\s+:\s+)\w+\s*=")
_LINK = re.compile(r"[=:]|\bis\b")
_NUMBER = re.compile(
    r"[+-]?(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+|/0*[1-9][0-9]*)?|[+-]?\.[0-9]+"
)
_SUBJECT = re.compile(r"(?:[-*•]\s+|[0-9]+\)\s+|(?:so|thus|therefore|hence|the value of|the)\s+)*(\S+)", re.I)
_LONGEST_STATEMENT = 1000


def code_question(code: str, format: Format, names: Iterable[str]) -> str:
    guide = f"Its writer was told: {format.guide.strip()}\n\n" if format.guide.strip() else ""
    introduction = f"You will read a code in the format `{format.name}`. {guide}Here is the code:"
    text = code.encode(errors="replace").decode()  # a lone surrogate cannot be sent
    return _QUESTION.format(introduction=introduction, text=text, names=", ".join(names))


def source_question(source: str, names: Iterable[str]) -> str:
    return _QUESTION.format(introduction="Read this text:", text=source, names=", ".join(names))


def read_values(answer: str, names: Collection[str], *, cut_off: bool = False) -> dict[str, Fraction | None]:
    """The last number that the answer gives for each name, or None if it last calls the value unknown.

    A statement counts only if it is `name = number`, with any working between: `y = x + 3 = 5`.
    """
    start, end, _ = unwrap(answer, fences=False)
    text = unicodedata.normalize("NFC", answer[start:end])
    if cut_off:  # the last line's `x = 1` may have been going to be `x = 12`
        text = text.rpartition("\n")[0]
    text = _ROW_END.sub("\n", _FRACTION.sub(r"\1/\2", text))
    text = _MARKUP.sub("", text).replace("−", "-").replace("\\_", "_")
    text = _REMARK.sub("", text)
    folded = {name.casefold(): name for name in names}
    spelled = (folded if len(folded) == len(names) else {}) | {name: name for name in names}
    values: dict[str, Fraction | None] = {}
    for statement in _statements(text, spelled):
        if len(statement) > _LONGEST_STATEMENT or _RATIO.search(statement):
            continue
        *sides, last = (side.strip() for side in _LINK.split(statement))
        last = re.sub(r"\s*/\s*", "/", last.removesuffix("."))
        if sides and sides[0]:  # `tins = 8 tins`; any other word may be a factor
            last = last.removesuffix(f" {sides[0].split()[-1]}")
        if not _NUMBER.fullmatch(last) and last.lower() != "unknown":
            continue
        # Only the first name counts, after a label such as "Answer:": in `y = x = 5` the subject is y.
        for side in sides[: 2 if re.match(r"[^=]*:", statement) else 1]:
            word = match[1] if (match := _SUBJECT.fullmatch(side)) else ""
            if name := spelled.get(word) or spelled.get(word.casefold()):
                values[name] = Fraction(last.replace(",", "")) if _NUMBER.fullmatch(last) else None
                break
    return values


def _statements(text: str, names: Collection[str]) -> Iterator[str]:
    """Clauses, less those that end a list of names: "the sum of x and y is 7" says nothing of y alone."""
    for sentence in _SENTENCE_END.split(text):
        pieces = _CLAUSE_END.split(sentence)
        yield pieces[0]
        listing = False
        for before, joint, clause in zip(pieces[:-1:2], pieces[1::2], pieces[2::2], strict=True):
            if before := before.strip():  # `, and` continues whatever its comma did
                listing = (
                    before in names if joint == "," else not re.search(r"[=:]\s*\S+$|\bis\b|=", before[-200:])
                )
            if not listing:
                yield clause
