"""Small runs that the tests share."""

import json
from pathlib import Path

# Closures: w1 has x = 2, y = 5 and y - x = 3; w2 has a = 1, b = 2, b - a = 1 and b = 2a.
PAPER_WORLDS = [
    {"id": "1", "source": "x is 2, and y is 3 more.".ljust(100, "."), "facts": ["x = 2", "y = x + 3"]},
    {
        "id": "2",
        "source": "a is 1, and b is twice that.".ljust(50, ".") + " So b is 2.",
        "core": "a is 1, and b is twice that.".ljust(50, "."),
        "facts": ["a = 1", "b = 2*a"],
    },
]


def row(world, code, ratio=None, **more):
    budget = {} if ratio is None else {"unit": "bytes", "ratio": ratio}
    return {"world": world, "system": "s", "format": "affine", "code": code, **budget, **more}


# In floating point, 0.29 * 100 and 0.58 * 50 both fall just short of 29.
PAPER_CODES = [
    row("1", "x = 2; y = x + 3".ljust(29), 0.29),  # exact, and just fits: 1
    row("1", "x = 2; y = x + 3".ljust(59), 0.58),  # exact, and one byte over: 0
    row("1", "x = 2; y = x + 4", 0.8),  # valid, shares 1 item of 5
    row("2", "a = 1; b = 2".ljust(29), 0.58),  # equivalent, shares 3 of 4, and just fits
    row("2", "a = 1; b = = 2", 0.8),  # invalid, shares 1 of 4
]


def save(path, rows):
    """Write JSON Lines. A row that is a string goes in as it is."""
    lines = (one if isinstance(one, str) else json.dumps(one) for one in rows)
    Path(path).write_text("".join(line + "\n" for line in lines), "utf-8")
    return path


def load(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def simple_worlds(count):
    """Worlds of three items each, whose allowance at ratio r is 100r bytes."""
    return [{"id": f"w{n}", "source": "." * 100, "facts": [f"x = {n}", "y = x + 3"]} for n in range(count)]


def full(n):
    return f"x = {n}; y = x + 3"


def part(n):
    """Agreement 1/3."""
    return f"x = {n}"


def holds(now, then):
    """Whether all the figures of `then` are in `now`. An interval need only have its place."""
    if isinstance(then, dict):
        return all(key in now and (key.endswith("_interval") or holds(now[key], then[key])) for key in then)
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then
