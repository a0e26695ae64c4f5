"""A worker's solved references."""

import io
import pickle
from functools import lru_cache, partial

from closurekit._facts.limits import Limits
from closurekit._scoring.decode import Decoded
from closurekit._scoring.reference import read_reference


class References:
    """Solves each world's facts once. Solutions are kept pickled, in a quarter of the memory.

    The pickles never leave this object, and opening one takes a tenth of the time of solving again.
    """

    def __init__(self, limits: Limits, *, strict: bool) -> None:
        self._limits, self._strict = limits, strict
        self.warnings: dict[str, str] = {}
        """The first warning of each world that drew one."""
        self._packed: dict[str, bytes] = {}
        self._opened = lru_cache(1024)(self._unpack)

    def solve(self, world: str, facts: tuple[str, ...]) -> None:
        """Raises InputError for a reference that cannot be used."""
        if world not in self._packed:
            stream = io.BytesIO()
            warn = partial(self.warnings.setdefault, world)
            _Packer(stream).dump(read_reference(facts, limits=self._limits, strict=self._strict, warn=warn))
            self._packed[world] = stream.getvalue()

    def get(self, world: str, facts: tuple[str, ...]) -> Decoded:
        self.solve(world, facts)
        return self._opened(world)

    def _unpack(self, world: str) -> Decoded:
        reference: Decoded = _Unpacker(self._packed[world], self._limits).load()
        return reference


class _Packer(pickle.Pickler):
    """Leaves out the limits, which all references share and which are larger than most."""

    def persistent_id(self, value: object) -> str | None:
        return "limits" if type(value) is Limits else None


class _Unpacker(pickle.Unpickler):
    def __init__(self, packed: bytes, limits: Limits) -> None:
        super().__init__(io.BytesIO(packed))
        self._limits = limits

    def persistent_load(self, _: object) -> Limits:
        return self._limits
