"""The scorer `closurekit/closure_score` for Inspect. It needs the extra `closurekit[inspect]`."""

import json

from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState

from closurekit._files import dump_row
from closurekit._services.reward import score_row

__all__ = ["closure_score"]


@scorer(metrics=[mean(), stderr()])  # type: ignore[untyped-decorator]
def closure_score(format: str | None = None, unit: str | None = None, align: bool = False) -> Scorer:
    """The `score` of the command line, with all its other keys as the score's metadata.

    The reference is the sample's `facts` in its metadata, or else its target. The metadata may also give
    `format`, `unit`, and a budget: `allowance`, or `ratio` and `core`.
    """

    async def score(state: TaskState, target: Target) -> Score:
        row = {"facts": "\n".join(target.target) or None, **state.metadata}
        code = state.output.completion
        result = score_row(code, row, format=format, unit=unit, align=align)
        fit = (
            "" if result.fits else f", but its size {result.size} is over the allowance of {result.allowance}"
        )
        errors = "".join(
            f"\n{one.line}:{one.column}: {one.code}: {one.message}" for one in result.diagnostics
        )
        return Score(
            value=float(result.score),
            answer=code,
            explanation=f"{result.verdict}: {result.shared} of {result.union} items shared{fit}{errors}",
            metadata=json.loads(dump_row(result.as_json())),
        )

    return score
