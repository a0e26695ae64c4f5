"""One request to a chat server. The official client retries 429, 5xx and lost connections."""

import re
from dataclasses import replace
from typing import Any, Self

import openai

from closurekit import PluginError
from closurekit.sdk import Prompt, Reply
from closurekit_plugins.openai_chat.replies import read_reply
from closurekit_plugins.openai_chat.settings import Attempt, Settings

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


class Server:
    """Shared by a run's threads. It remembers which parameters the server takes and obeys."""

    def __init__(self, settings: Settings, key: str) -> None:
        self._settings = settings
        self._key = key
        self._cap_name = "max_tokens"
        self._takes_seed = True
        self._useless_names: set[str] = set()
        self._client = openai.OpenAI(
            base_url=settings.base_url,
            api_key=key or "none",
            max_retries=settings.retries,
            timeout=openai.Timeout(settings.timeout or None, connect=10),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def ask(self, prompt: Prompt) -> Attempt:
        try:
            reply = self._ask_with_seed(prompt)
        except openai.APIStatusError as error:
            status = error.status_code
            reason = self._told(f"HTTP {status}: {error.response.text}")
            if status in _HOPELESS:
                raise PluginError(f"{reason}; {_HOPELESS[status]}") from None
            return Attempt(Reply(error=reason), outage=status not in (400, 413, 422))
        except openai.APIError as error:
            return Attempt(Reply(error=self._told(f"{error} {error.__cause__ or ''}")), outage=True)
        if reply.error is not None:
            return Attempt(Reply(error=self._told(reply.error)), outage=True)
        return Attempt(reply)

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
        settings = self._settings
        chosen: dict[str, Any] = {
            cap_name: settings.max_tokens,
            "seed": seed,
            "temperature": settings.temperature,
            "reasoning_effort": settings.reasoning_effort,
        }
        response = self._client.chat.completions.with_raw_response.create(
            model=settings.name.partition(":")[2],
            messages=[{"role": "user", "content": text}],
            **{option: value for option, value in chosen.items() if value is not None},
        )
        return read_reply(response.content, settings.max_tokens)

    def _told(self, reason: str) -> str:
        """A failure on one line. Some servers quote the key back."""
        reason = reason.replace(self._key, "[key]") if self._key else reason
        return f"{self._settings.base_url}: {' '.join(reason.split())[:400]}"
