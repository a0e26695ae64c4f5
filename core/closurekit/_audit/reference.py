"""The reference experiment, as one call."""

from dataclasses import dataclass
from typing import Any

from closurekit._audit.measure.lab import LabPolicy, LabSettings, run_lab
from closurekit._audit.results import versions_of
from closurekit._audit.settings import SettingErrors, as_plain
from closurekit._io.schema import Result
from closurekit._plugins.contracts.games import Game
from closurekit._plugins.lookup import find


@dataclass(frozen=True, kw_only=True)
class Lab(Result):
    settings: dict[str, Any]
    versions: dict[str, str]
    policies: tuple[LabPolicy, ...]
    """By the published procedure."""
    corrected: tuple[LabPolicy, ...] | None
    """The same models, on the same rows and masks before and after, with the policy in the probe too."""


def lab(*, corrected: bool = False, **settings: Any) -> Lab:
    """Run the reference experiment. `settings` are the options of `audit lab`, such as `seed`."""
    errors = SettingErrors()
    chosen = errors.section("", LabSettings, as_plain(settings))
    if chosen and chosen.probe_labels > chosen.train_rows:
        errors.add(
            "probe_labels", f"{chosen.probe_labels:,} are more than the {chosen.train_rows:,} train_rows"
        )
    errors.check("the lab")
    assert chosen is not None
    game = errors.options("", find("game", Game, "reconstruct"), {"mask_rate": chosen.mask_rate})
    assert game is not None
    published, paired = zip(*run_lab(chosen, game), strict=True)
    return Lab(
        settings=chosen.model_dump(),
        versions=versions_of(game),
        policies=published,
        corrected=paired if corrected else None,
    )
