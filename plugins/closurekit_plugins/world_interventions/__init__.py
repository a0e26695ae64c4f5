"""World interventions: changes to how a world is told, none of which should matter to an encoder."""

from typing import TYPE_CHECKING

from closurekit.sdk import hookimpl

if TYPE_CHECKING:
    from closurekit.sdk import WorldIntervention


@hookimpl
def register_interventions() -> "list[WorldIntervention]":
    from closurekit_plugins.world_interventions.additions import Distractors, Redundant
    from closurekit_plugins.world_interventions.retellings import Names, Order, Unchanged, Wording

    return [Unchanged(), Names(), Order(), Wording(), Distractors(), Redundant()]
