"""Seeded random trees, with the texts and numbers that formats get wrong."""

from decimal import Decimal

TEXTS = [
    "", " ", " a ", "007", "17", "1.50", "-0", "1e3", "true", "TRUE", "null", "~", "no", "0x1F", "2027-03-15",
    "2027-13-45", "a,b", "a;b", "a\tb", "a|b", "a\\|b", "a\\", "a: b", "- a", "#a", "a #b", '"', "'", "a\nb",
    "a\r\nb", "a\rb", "\n", "[]", "{}", "[3]", "&amp;", "&copy=1", "*a", "!a", "<<", "---", "...",
    "=1+1", "? a", "é😀", "e\u0301", "\x00", "\x85", "\u2028", "\ufeff", "\xa0", "a </think> b",
    "<think>", "</answer>", "```", "x\n```json\n{}\n```\ny", "<|im_end|>", "plain", "two words", "long " * 40,
]  # fmt: skip
NUMBERS = [
    0,
    1,
    -1,
    17,
    10**20 + 1,
    *map(Decimal, ["1.0", "1.50", "-0.001", "1e-30", "1e+25", "0.1" + "23" * 12]),
]


def scalar(rng):
    return rng.choice(rng.choice([TEXTS, TEXTS, NUMBERS, NUMBERS, [True, False, None]]))


def names(rng, count):
    plain = ["id", "name", "a", "b", "a.b"]
    return list(dict.fromkeys(rng.choice(rng.choice([plain, TEXTS])) for _ in range(count)))


def table(rng, depth=0):
    columns = [name for name in names(rng, rng.randint(1, 4)) if name.strip()] or ["a"]
    return [
        {name: tree(rng, depth) for name in columns if rng.random() < 0.95} for _ in range(rng.randint(1, 5))
    ]


def tree(rng, depth=3):
    kind = rng.randrange(6) if depth else 0
    if kind < 2:
        return scalar(rng)
    if kind < 4:
        return {name: tree(rng, depth - 1) for name in names(rng, rng.randrange(5))}
    return table(rng, depth - 1) if kind == 4 else [tree(rng, depth - 1) for _ in range(rng.randrange(4))]
