"""TOON, through its official library."""

from functools import partial
from typing import Any

from closurekit import EncodeError
from closurekit.sdk import DataFormat, Problem

_CODES = {"Declared length": "wrong-length", "Duplicate": "duplicate"}


class Toon(DataFormat):
    name = "toon"
    extensions = (".toon",)
    guide = (
        "Write TOON. An object is `key: value` lines, nested by two spaces. A list declares its length: "
        "`tags[2]: a,b` holds values, and a list of objects with the same fields names them once and gives "
        "a row on each line. Any other list has a line that starts with `- ` for each element. A list at the "
        "top has no name, as in `[2]{id,name}:`. Put a text in double quotes if it is empty, looks like a "
        "number, true, false or null, or holds a comma, a colon, a quote or a bracket. For example:\n"
        'team: core\ntags[2]: a,b\nusers[2]{id,name,zip}:\n  1,Ana,"02134"\n  2,"Bo, Jr",null'
    )

    def load(self, text: str) -> Any:
        from toon_format import ToonDecodeError, loads

        limits: list[ValueError] = []

        def number(digits: str) -> Any:
            try:
                return self.number(digits)
            except ValueError as limit:  # the library would call this a syntax error
                limits.append(limit)
                raise

        read = partial(loads, text, parse_float=number, parse_int=number)
        for strict in (True, False):
            try:
                return read(strict=strict)
            except ToonDecodeError as error:
                if limits:
                    raise limits[0] from None
                if "nested too deeply" in error.msg:
                    raise RecursionError from error
                code = next((code for start, code in _CODES.items() if error.msg.startswith(start)), "syntax")
                problem = Problem(
                    code, f"{error.msg[0].lower()}{error.msg[1:200]}; expected valid TOON", line=error.line
                )
                if code != "wrong-length":
                    raise problem from error
                self.report(problem)
        raise AssertionError("a lenient reading checks no length")

    def dump(self, tree: Any) -> str:
        from toon_format import dumps

        try:
            return dumps(tree)
        except ValueError as error:
            raise EncodeError(f"the format `toon` cannot write this: {error}") from error
