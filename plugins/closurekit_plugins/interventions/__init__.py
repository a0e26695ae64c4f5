"""The audit's built-in interventions."""

from closurekit.sdk import hookimpl


@hookimpl
def register_interventions() -> list[object]:
    from closurekit_plugins.interventions import columns

    return [
        columns.NoOp(),
        columns.Flip(),
        columns.Randomise(),
        columns.Constant(),
        columns.Swap(),
        columns.Shuffle(),
    ]
