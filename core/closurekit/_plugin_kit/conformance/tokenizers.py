"""What a tokenizer promises: exact counts of any text, with nothing added and nothing cut."""

from collections.abc import Callable, Iterator
from functools import partial

from closurekit._plugin_kit.conformance.check import hold, require, shorter_texts
from closurekit._plugin_kit.conformance.growth import require_linear
from closurekit._plugins.contracts.tokenizers import Tokenizer

_CODE = "apples = 12; pears = 3*apples - 7/2\n"
_TEXTS = [
    _CODE,
    '{"facts":[{"lhs":{"x":1},"rhs":2}]}',
    "सेब = 2 × café − 苹果 🍎",
    "a\r\nb\tc\xa0d\u2028e  \n\n",
    "\x00\x1b\x7f\ufeff\U0010ffff",
    "e\u0301" + "9" * 300,
    " ",
]
_SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|eot_id|>", "<|padding|>", "[CLS]", "[SEP]", "<unk>", "</s>"]


def whole_counts(tokenizer: Tokenizer) -> None:
    def fault(text: str) -> str | None:
        size = tokenizer.count(text)
        return None if type(size) is int and size >= 0 else f"the count is {size!r}, not an int from 0"

    hold(fault, _TEXTS, shorter_texts)


def nothing_added(tokenizer: Tokenizer) -> None:
    size = tokenizer.count("")
    require(size == 0, f"the empty text counts {size!r}; leave out start and end tokens")


def nothing_cut(tokenizer: Tokenizer) -> None:
    half, whole = tokenizer.count(_CODE * 2_000), tokenizer.count(_CODE * 4_000)
    require(whole > 1.5 * half, f"2,000 lines count {half}, and 4,000 count {whole}; turn truncation off")


def special_tokens_are_text(tokenizer: Tokenizer) -> None:
    def fault(literal: str) -> str | None:
        # Spelled backwards it has the same characters and is no special token.
        size, ordinary = tokenizer.count(literal), tokenizer.count(literal[::-1])
        if size < min(2, ordinary):
            return f"it counts {size}; a special token's spelling must be charged as ordinary text"
        return None

    hold(fault, _SPECIAL, lambda _: ())


def linear_time(tokenizer: Tokenizer) -> None:
    require_linear(tokenizer.count, lambda size: _CODE * size, "many lines", 2**13)


def outputs(tokenizer: Tokenizer) -> Iterator[tuple[str, Callable[[], object]]]:
    return ((repr(text), partial(tokenizer.count, text)) for text in _TEXTS)


CHECKS = (whole_counts, nothing_added, nothing_cut, special_tokens_are_text, linear_time)
