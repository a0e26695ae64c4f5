"""Getting an audit's codes, and what the correct ones cost, without asking twice for what is on disk."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from closurekit._encoding.calls import replies_to
from closurekit._encoding.resume import encoder_settings, world_digest
from closurekit._errors import ClosurekitError, EncodeError, PluginError
from closurekit._io.files import SCHEMA_VERSION
from closurekit._io.journal import Journal, digest
from closurekit._plugins.contracts.encoders import Encoder, ModelEncoder, Request


class Asker:
    """A stored reply is reused only under the digest of all that decided it."""

    def __init__(self, encoder: Encoder, teacher: Encoder, journal: Journal | None) -> None:
        self._encoder, self._teacher, self._journal = encoder, teacher, journal
        self._settings = encoder_settings(encoder)
        rows = (row for _, row in journal.rows()) if journal else ()
        self._stored = {str(row.get("request")): row for row in rows if isinstance(row.get("code"), str)}

    def ask(
        self, intervention: str | None, requests: Sequence[Request]
    ) -> Iterator[tuple[Request, dict[str, Any]]]:
        """Each request, in any order, with its `code` and `cap_hit`, or else with an `error`."""
        missing = []
        for request in requests:
            if row := self._stored.get(self._key(intervention, request)):
                yield request, row
            else:
                missing.append(request)
        for request, reply in replies_to(self._encoder, missing) if missing else ():
            if reply.error is not None:
                yield request, {"error": reply.error}
                continue
            row = {
                "world": request.world.id,
                "intervention": intervention,
                "code": reply.code,
                "cap_hit": bool(reply.details.get("cap_hit")),
                "request": self._key(intervention, request),
                "schema_version": SCHEMA_VERSION,
            }
            if self._journal:
                self._journal.append(row)
            yield request, row

    def bits(self, requests: Sequence[Request]) -> dict[str, float]:
        """By world, what the model pays for the teacher's code. Empty if it gives no probabilities."""
        model = self._encoder
        if not (isinstance(model, ModelEncoder) and model.gives_bits):
            return {}
        correct = []
        for request in requests:
            with suppress(EncodeError):  # reported as `debt_worlds`
                if request.format.can_encode:
                    correct.append((request, self._teacher.encode(request)))
        try:
            costs = zip(correct, model.bits_many(correct), strict=True)
            paid = {request.world.id: float(bits) for (request, _), bits in costs}
        except ClosurekitError:
            raise
        except Exception as error:
            raise PluginError(f"{model.name} gave no bits: {type(error).__name__}: {error}") from error
        for world, bits in paid.items():
            if not math.isfinite(bits):
                raise PluginError(f"{model.name} gave no bits for world {world}, but {bits}")
        return paid

    def _key(self, intervention: str | None, request: Request) -> str:
        world, format = request.world, request.format
        asked = [world.id, world_digest(world), request.unit, request.allowance, request.seed]
        return digest([self._settings, intervention, format.name, format.version, format.guide, asked])
