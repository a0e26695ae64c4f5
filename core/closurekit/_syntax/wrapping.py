"""Finding the code inside a model's answer."""

import re

from closurekit._syntax.diagnostics import Problem

_FENCE = re.compile(r"(?:\A|(?<=[\r\n]))[ \t\xa0\u2007\u202f]*```[^\r\n]*")


def unwrap(text: str, *, fences: bool = True) -> tuple[int, int, list[Problem]]:
    """The start and end of what is to be decoded, and a warning for each wrapping that was set aside."""
    start, end, warnings = 0, len(text), []

    def warn(what: str, at: int) -> None:
        warnings.append(
            Problem("wrapped", f"{what}, but all of the text is charged; expected the code alone", at)
        )

    if (closing := text.find("</think>")) >= 0:
        start = closing + len("</think>")
        warn("everything up to `</think>` is set aside", closing)
    elif text.lstrip().startswith("<think>"):
        start = end
        warn("`<think>` never closes, so nothing is decoded", text.find("<think>"))

    rest = text[start:]
    if fences and "```" in rest and (opening := _FENCE.search(rest)):
        at = start + rest.find("```", opening.start())
        if not rest[opening.end() :].strip():
            end = start + opening.start()
            warn("this lone fence is dropped", at)
        else:
            fence = _FENCE.search(rest, opening.end())
            start, end = start + opening.end(), start + fence.start() if fence else end
            warn("only the first fenced block is decoded", at)
    return start, end, warnings
