"""One code's way from text to facts to a score: `check`, `score`, `convert` and the reward."""
