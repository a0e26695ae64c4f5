"""What a run tells the server, and what comes of one request."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from closurekit import InputError
from closurekit.sdk import DEFAULT_PROMPT, Reply

OPENAI_URL = "https://api.openai.com/v1"


class Attempt(NamedTuple):
    reply: Reply
    outage: bool = False
    """The request failed through no fault of its own."""


@dataclass
class Settings:
    name: str = "openai:MODEL"
    base_url: str = OPENAI_URL
    prompt: str = DEFAULT_PROMPT
    max_tokens: int = 1024
    temperature: float | None = None
    reasoning_effort: str | None = None
    concurrency: int = 8
    retries: int = 4
    timeout: float = 600

    def __post_init__(self) -> None:
        for option, least in (("max_tokens", 1), ("concurrency", 1), ("retries", 0)):
            value = getattr(self, option)
            if type(value) is not int or value < least:
                raise InputError(f"{option} is a whole number of at least {least}, not {value!r}")
        for option, value in (("temperature", self.temperature or 0), ("timeout", self.timeout)):
            if not isinstance(value, int | float) or not 0 <= value < math.inf:
                raise InputError(f"{option} is a number of at least 0, not {value!r}")
        if self.temperature is not None:  # 0 and 0.0 are one setting
            self.temperature = float(self.temperature)
