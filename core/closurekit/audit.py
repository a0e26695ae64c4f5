"""The interventional audit: move a suspected shortcut, and measure what breaks. See docs/audit.md."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from closurekit._contracts.games import Game, Model, Question, Training
from closurekit._contracts.interventions import Array, Intervention, Rows

if _TYPE_CHECKING:
    from closurekit._api.audit import run
    from closurekit._audit.measures import linear_cka, sufficiency_gap
    from closurekit._services.audit_lab import Lab, lab
    from closurekit._services.audit_results import Audit, Experiment, load

# Imported on first use: a plugin needs only the contracts above, and the engine loads plugins.
_HOMES = {
    "run": "_api.audit",
    **dict.fromkeys(["linear_cka", "sufficiency_gap"], "_audit.measures"),
    **dict.fromkeys(["Lab", "lab"], "_services.audit_lab"),
    **dict.fromkeys(["Audit", "Experiment", "load"], "_services.audit_results"),
}

__all__ = [
    "Array", "Audit", "Experiment", "Game", "Intervention", "Lab", "Model", "Question", "Rows", "Training",
    "lab", "linear_cka", "load", "run", "sufficiency_gap",
]  # fmt: skip

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'closurekit.audit' has no attribute {name!r}")
        return getattr(_import_module(f"closurekit.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
