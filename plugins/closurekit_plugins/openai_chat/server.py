"""One request to a chat server. The official client retries 429, 5xx and lost connections."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import openai

from closurekit import PluginError
from closurekit.sdk import Prompt, Reply
from closurekit_plugins.openai_chat.replies import read_reply

if TYPE_CHECKING:
    from closurekit_plugins.openai_chat.encoder import OpenAIEncoder

# `max_tokens` goes first: servers that dislike it say so, while those that do not know the newer
# name tend to ignore it.
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}

_REJECTIONS = (openai.BadRequestError, openai.UnprocessableEntityError)

# Answers that every other request would get too.
_HOPELESS = {
    401: "check OPENAI_API_KEY",
    402: "check the account's balance",
    404: "check the model's name and the base URL, which usually ends in /v1",
    405: "check the base URL, which usually ends in /v1",
}


class Outcome(NamedTuple):
    reply: Reply
    outage: bool = False
    """The request failed through no fault of its own."""


class Server:
    """Shared by a run's threads. It remembers which parameters the server takes and obeys."""

    def __init__(self, encoder: "OpenAIEncoder", key: str) -> None:
        self._encoder = encoder
        self._key = key
        self._cap_name = "max_tokens"
        self._takes_seed = True
        self._useless_names: set[str] = set()
        self._client = openai.OpenAI(
            base_url=encoder.base_url,
            api_key=key or "none",
            max_retries=encoder.retries,
            timeout=openai.Timeout(encoder.timeout or None, connect=10),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def ask(self, prompt: Prompt) -> Outcome:
        try:
            reply = self._ask_with_seed(prompt)
        except openai.APIStatusError as error:
            status = error.status_code
            reason = self._told(f"HTTP {status}: {error.response.text}")
            if status in _HOPELESS:
                raise PluginError(f"{reason}; {_HOPELESS[status]}") from None
            return Outcome(Reply(error=reason), outage=status not in (400, 413, 422))
        except openai.APIError as error:
            return Outcome(Reply(error=self._told(f"{error} {error.__cause__ or ''}")), outage=True)
        if reply.error is not None:
            return Outcome(Reply(error=self._told(reply.error)), outage=True)
        return Outcome(reply)

    def _ask_with_seed(self, prompt: Prompt) -> Reply:
        if self._takes_seed:
            try:
                return self._ask_under_cap(prompt.text, prompt.seed)
            except _REJECTIONS as error:
                if not re.search(r"\bseed\b", error.response.text):
                    raise
        reply = self._ask_under_cap(prompt.text, None)
        self._takes_seed = False
        return replace(reply, details={**reply.details, "seed_refused": True})

    def _ask_under_cap(self, text: str, seed: int | None) -> Reply:
        name = self._cap_name
        try:
            reply = self._post(text, seed, name)
        except _REJECTIONS as error:
            if name not in error.response.text:
                raise
            # The complaint may be about the cap's value; only a success under the other name settles it.
            reply = self._post(text, seed, _OTHER_NAME[name])
            self._give_up_on(name)
            name = self._cap_name = _OTHER_NAME[name]
        if reply.details.get("cap_ignored"):
            self._give_up_on(name)
        return reply

    def _give_up_on(self, name: str) -> None:
        self._useless_names.add(name)
        if _OTHER_NAME[name] not in self._useless_names:
            self._cap_name = _OTHER_NAME[name]

    def _post(self, text: str, seed: int | None, cap_name: str) -> Reply:
        encoder = self._encoder
        chosen: dict[str, Any] = {
            cap_name: encoder.max_tokens,
            "seed": seed,
            "temperature": encoder.temperature,
            "reasoning_effort": encoder.reasoning_effort,
        }
        response = self._client.chat.completions.with_raw_response.create(
            model=encoder.name.partition(":")[2],
            messages=[{"role": "user", "content": text}],
            **{option: value for option, value in chosen.items() if value is not None},
        )
        return read_reply(response.content, encoder.max_tokens)

    def _told(self, reason: str) -> str:
        """A failure on one line. Some servers quote the key back."""
        reason = reason.replace(self._key, "[key]") if self._key else reason
        return f"{self._encoder.base_url}: {' '.join(reason.split())[:400]}"
