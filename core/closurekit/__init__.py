"""What survived compression? Check compact codes and score them exactly.

>>> import closurekit
>>> closurekit.score("x=2;y=@+3", "x = 2; y = x + 3", format="ccl-min").verdict
'exact'

Plugins are written against `closurekit.sdk`; representations are audited with `closurekit.audit`.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from closurekit._affine.closure import Closure
    from closurekit._affine.facts import Fact
    from closurekit._affine.limits import Limits
    from closurekit._api.bench import bench
    from closurekit._api.evaluate import evaluate
    from closurekit._codes.results import CheckResult, ScoreResult
    from closurekit._contracts.worlds import World
    from closurekit._errors import ClosurekitError, EncodeError, InputError, PluginError
    from closurekit._registry.registry import Registry
    from closurekit._services.audit_encoder import audit_encoder
    from closurekit._services.codes import check, closure, convert, count, score
    from closurekit._services.compare import compare
    from closurekit._services.encode import encode, prompts
    from closurekit._services.failures import failures
    from closurekit._services.read import read
    from closurekit._services.reward import Reward
    from closurekit._services.train import train
    from closurekit._services.worlds import load_worlds, worlds
    from closurekit._syntax.diagnostics import Diagnostic

# Imported on first use, so that checking a code loads neither NumPy nor a tokenizer.
_HOMES = {
    "_affine.closure": "Closure",
    "_affine.facts": "Fact",
    "_affine.limits": "Limits",
    "_codes.results": "CheckResult ScoreResult",
    "_contracts.worlds": "World",
    "_errors": "ClosurekitError EncodeError InputError PluginError",
    "_registry.registry": "Registry",
    "_services.audit_encoder": "audit_encoder",
    "_api.bench": "bench",
    "_services.codes": "check closure convert count score",
    "_services.compare": "compare",
    "_services.encode": "encode prompts",
    "_api.evaluate": "evaluate",
    "_services.failures": "failures",
    "_services.read": "read",
    "_services.reward": "Reward",
    "_services.train": "train",
    "_services.worlds": "load_worlds worlds",
    "_syntax.diagnostics": "Diagnostic",
}

__all__ = [
    "CheckResult", "Closure", "ClosurekitError", "Diagnostic", "EncodeError", "Fact", "InputError", "Limits",
    "PluginError", "Registry", "Reward", "ScoreResult", "World", "audit_encoder", "bench", "check", "closure",
    "compare", "convert", "count", "encode", "evaluate", "failures", "load_worlds", "prompts", "read",
    "score", "train", "worlds",
]  # fmt: skip

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                globals()[name] = getattr(_import_module(f"closurekit.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'closurekit' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
