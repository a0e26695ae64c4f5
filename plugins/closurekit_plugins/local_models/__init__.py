"""`hf:MODEL`: a causal language model that runs in this process."""

from closurekit.sdk import Encoder, hookimpl


@hookimpl
def register_encoders() -> list[Encoder]:
    from closurekit_plugins.local_models.family import LocalModels

    return [LocalModels()]
