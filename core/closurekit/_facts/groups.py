"""Which names are joined to which: a union-find."""

from collections.abc import Iterable


def roots(links: Iterable[Iterable[str]]) -> dict[str, str]:
    """For each name in a link, one name that stands for all those joined to it."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while (parent := parents.setdefault(name, name)) != name:
            parents[name] = name = parents[parent]
        return name

    for first, *others in links:
        top = root(first)
        for other in others:
            parents[root(other)] = top
    return {name: root(name) for name in parents}
