"""A game that logs each training, and in one of them stops until its process is killed."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from closurekit.sdk import hookimpl
from closurekit_plugins.games.reconstruct import Reconstruct

HERE = Path(__file__).parent


@dataclass(frozen=True, kw_only=True)
class Watched(Reconstruct):
    name = "watched"

    def train(self, rows, shown, training, seeds):
        with open(HERE / "log", "a") as log:
            print(os.getpid(), file=log)
        if training.decoder_units == 4:
            with suppress(FileNotFoundError):
                (HERE / "armed").rename(HERE / f"waiting-{os.getpid()}")
                time.sleep(120)
        return super().train(rows, shown, training, seeds)


@hookimpl
def register_games():
    return [Watched()]
