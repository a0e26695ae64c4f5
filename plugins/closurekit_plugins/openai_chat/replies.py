"""Reading a chat completion: the text verbatim, the reasoning apart, and how it ended."""

import json
from typing import Any

from pydantic import BaseModel, Field

from closurekit.sdk import Reply

# The server broke off; what it had written so far is not the model's answer.
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning_content: Any = None
    reasoning: Any = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    model: str | None = None
    error: Any = None


def read_reply(body: bytes, cap: int) -> Reply:
    """A body that is no finished completion is a failed request, whatever its HTTP status."""
    try:
        completion = _Completion.model_validate(json.loads(body))
    except (ValueError, RecursionError):
        return Reply(error=f"the answer is no chat completion: {body.decode(errors='replace')}")
    choice = completion.choices[0]
    if completion.error or choice.finish_reason in _BROKEN_OFF:
        return Reply(error=f"the server broke off its answer: {completion.error or choice.finish_reason}")
    message = choice.message
    tokens = completion.usage.completion_tokens if completion.usage else None
    # Words are a floor on tokens where the server does not count; some servers count the end token too.
    ignored = (tokens or len(message.text.split())) > cap + 1
    rare = {
        "cap_ignored": ignored,
        "null_content": message.content is None,
        "refusal": message.refusal,
        "reasoning": message.reasoning_content or message.reasoning,
    }
    details = {
        "finish_reason": choice.finish_reason,
        "cap_hit": choice.finish_reason == "length",
        "completion_tokens": tokens,
        "served_model": completion.model,
    }
    return Reply(message.text, details | {key: value for key, value in rare.items() if value})
