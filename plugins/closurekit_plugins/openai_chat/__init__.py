"""`openai:MODEL`: a model behind any OpenAI-compatible chat server."""

from collections.abc import Iterator

from closurekit.sdk import Encoder, hookimpl


@hookimpl
def register_encoders() -> Iterator[Encoder]:
    from closurekit_plugins.openai_chat.encoder import OpenAIEncoder

    yield OpenAIEncoder()
