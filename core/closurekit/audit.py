"""The interventional audit: move a suspected shortcut, and measure what breaks."""

from closurekit._contracts.games import Game, Model, Question, Training
from closurekit._contracts.interventions import Array, Intervention, Rows

__all__ = ["Array", "Game", "Intervention", "Model", "Question", "Rows", "Training"]
