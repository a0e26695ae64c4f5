"""What the rule encoders share."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import closurekit
from closurekit.sdk import Encoder, Fact, Reply, Request


class RuleEncoder(Encoder):
    """An encoder that picks facts and leaves their spelling to the format."""

    equations_only = False

    def details(self, request: Request) -> dict[str, Any]:
        """What the code's row should say about how it was made."""
        return {}

    def encode_many(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Reply]]:
        for request in requests:
            try:
                reply = Reply(self.encode(request), self.details(request))
            except closurekit.ClosurekitError as error:  # other worlds and formats may be fine
                reply = Reply("", {"crashed": isinstance(error, closurekit.PluginError)}, str(error))
            yield request, reply


def leading(
    request: Request, facts: Sequence[Fact], standing: Callable[[Sequence[Fact]], Sequence[Fact]] = tuple
) -> str:
    """The code for those of the first facts that are left `standing`, up to one that would overrun."""
    codes = {0: ""}

    def size(count: int) -> int:
        codes[count] = request.write(standing(facts[:count]))
        return request.measure(codes[count])

    # Bisection ends just after a count that it saw fit, even where sizes do not always grow.
    return codes[bisect_right(range(1, len(facts) + 1), request.allowance, key=size)]


@lru_cache(maxsize=1024)
def parsed(facts: tuple[str, ...], language: str) -> tuple[Fact, ...]:
    return closurekit.closure("\n".join(facts), language).facts


def leading_rows(request: Request, rows: Sequence[Sequence[Fact]]) -> str:
    """The code for the first rows of a world's data, up to one that would overrun."""

    def code(count: int) -> str:
        return request.write([fact for row in rows[:count] for fact in row])

    lengths = range(1, len(rows) + 1)
    return code(bisect_right(lengths, request.allowance, key=lambda count: request.measure(code(count))))
