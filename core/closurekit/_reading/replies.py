"""Getting a reader's replies, without paying twice for one."""

from collections.abc import Iterable
from typing import Any

from closurekit._encoding.calls import NO_REPLY, guarded, progress_bar
from closurekit._encoding.resume import encoder_settings
from closurekit._errors import InputError, PluginError
from closurekit._io.files import SCHEMA_VERSION
from closurekit._io.journal import Journal, digest
from closurekit._plugins.contracts.encoders import ModelEncoder
from closurekit._plugins.contracts.prompts import Prompt
from closurekit._reading.trials import Trial


class Replies:
    """A stored reply is reused only under the digest of the question, the seed and the reader's settings."""

    def __init__(self, reader: ModelEncoder, seed: int, journal: Journal) -> None:
        self.settings = {key: value for key, value in encoder_settings(reader).items() if key != "prompt"}
        self.asked = self.kept = 0
        self.failures: list[str] = []
        self._reader, self._seed, self._journal = reader, seed, journal
        self._rows: dict[str, dict[str, Any]] = {}
        for line, row in journal.rows():
            if not all(isinstance(row.get(key), str) for key in ("request", "answer")):
                raise InputError(
                    f"{journal.path}:{line}: this is no reply that `read` stored; name another folder"
                )
            self._rows[row["request"]] = row

    def key(self, trial: Trial) -> str:
        return digest([self.settings, self._seed, trial.question])

    def to(self, trial: Trial) -> dict[str, Any] | None:
        """The reply's row, or None if its request failed."""
        return self._rows.get(self.key(trial))

    def complete(self, trials: Iterable[Trial], progress: bool) -> None:
        """Ask each distinct question that has no reply yet."""
        distinct = {self.key(trial): trial for trial in trials}
        missing = [
            Prompt(trial.question, self._seed, trial)
            for key, trial in distinct.items()
            if key not in self._rows
        ]
        self.asked, self.kept = len(missing), len(distinct) - len(missing)
        if not missing:
            return
        reasons = {}
        answers = guarded(self._reader, self._reader.answer_many, missing)
        for prompt, reply in progress_bar(answers, self.kept, len(distinct), "reply", progress):
            trial, key = prompt.tag, self.key(prompt.tag)
            if reply.error is not None:
                reasons[key] = reply.error
                continue
            own = {"world": trial.world, "request": key, "question": trial.question, "answer": reply.code}
            more = {**reply.details, "settings": self.settings, "schema_version": SCHEMA_VERSION}
            self._rows[key] = own | more | own
            self._journal.append(self._rows[key])
        self.failures = [
            f"world {trial.world}: {reasons.get(key, NO_REPLY)}"
            for key, trial in distinct.items()
            if key not in self._rows
        ]
        if len(self.failures) == len(distinct):
            raise PluginError(f"{self._reader.name} answered nothing; the first failure: {self.failures[0]}")
