"""The version of what we store, and the JSON form of a result."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from typing import Any

from closurekit._errors import InputError

SCHEMA_VERSION = 1
"""Stamped on every stored result. Raise it only together with a tested migration."""

PAIRS = {"json": dict}
"""The metadata of a field that holds pairs, which JSON shows as an object."""


def check_version(stored: Mapping[str, Any], what: str = "the row") -> None:
    """Refuse what a later release wrote, since its fields may mean something else."""
    version = stored.get("schema_version")
    if isinstance(version, int | float) and version > SCHEMA_VERSION:
        raise InputError(f"{what} has the newer schema_version {version}; upgrade closurekit to read it")


def plain(value: Any) -> Any:
    """A value as JSON holds it. Records become objects, and facts and paths become their text."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Fraction):
        return float(value)
    if is_dataclass(value):
        return {one.name: one.metadata.get("json", plain)(getattr(value, one.name)) for one in fields(value)}
    if isinstance(items := value._asdict() if hasattr(value, "_asdict") else value, Mapping):
        return {key: plain(item) for key, item in items.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else str(value)


class Result:
    """The base of each dataclass that a call returns."""

    def as_json(self) -> dict[str, Any]:
        """The object that `--json` prints and that a stored result holds."""
        return {"schema_version": SCHEMA_VERSION, **plain(self)}
