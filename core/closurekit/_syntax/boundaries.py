"""Where one statement ends and the next begins."""

import re
from collections.abc import Iterator

BLANK = " \t\xa0\u2007\u202f"


class Boundaries:
    """A grammar's patterns for separators, and for the comments and quoted texts inside which one is none."""

    def __init__(self, separator: str, comment: str | None, opaque: str | None) -> None:
        hiding = [f"(?P<opaque>{opaque})"] * bool(opaque) + [f"(?:{comment})"] * bool(comment)
        self._separator = re.compile(separator)
        self._hiding = re.compile("|".join(hiding)) if hiding else None
        self._any = re.compile("|".join([*hiding, f"(?P<separator>{separator})", r"(?P<end>\Z)"]))

    def split(self, text: str) -> Iterator[tuple[int, str]]:
        """The offset and text of each statement that is not empty, without indentation or a final comment."""
        return self._with_care(text) if self._hiding and self._hiding.search(text) else self._plainly(text)

    def _plainly(self, text: str) -> Iterator[tuple[int, str]]:
        start = 0
        for separator in self._separator.finditer(text):
            end, after = separator.span()
            if statement := text[start:end].lstrip(BLANK):
                yield end - len(statement), statement
            start = after
        if statement := text[start:].lstrip(BLANK):
            yield len(text) - len(statement), statement

    def _with_care(self, text: str) -> Iterator[tuple[int, str]]:
        start, comment = 0, None
        for boundary in self._any.finditer(text):
            if boundary.lastgroup == "opaque":
                continue
            if boundary.lastgroup not in ("separator", "end"):
                if comment is None or text[comment.end() : boundary.start()].strip(BLANK):
                    comment = boundary
                continue
            end = boundary.start()
            if comment is not None and not text[comment.end() : end].strip(BLANK):
                end = comment.start()
            if statement := text[start:end].lstrip(BLANK):
                yield end - len(statement), statement
            start, comment = boundary.end(), None
