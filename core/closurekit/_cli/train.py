"""`train`."""

from typing import Any

import click

from closurekit._cli.common import emit, example, json_option, plugin_option, say
from closurekit._cli.encode import read_template
from closurekit._scoring.allowance import DEFAULT_RATIOS
from closurekit._training.plan import TRAINING_PROMPT


@click.command(
    "train",
    epilog=example(
        "closurekit train EleutherAI/pythia-70m --format ccl-min --minutes 25 -o adapter",
        "closurekit encode test.jsonl --encoder hf:EleutherAI/pythia-70m --adapter adapter \\",
        "  --format ccl-min -o codes.jsonl",
    ),
)
@click.argument("model")
@click.option("--format", required=True, help="The format that the model learns to write.")
@click.option("-o", "--output", required=True, metavar="DIR", help="For the adapter and the checkpoint.")
@click.option("--worlds", metavar="FILE", help="Worlds to train on.  [default: the standard train split]")
@click.option("--dev", metavar="FILE", help="Worlds that choose the checkpoint. Goes with --worlds.")
@click.option("--unit", "units", multiple=True, default=["bytes"], show_default=True, help="May be repeated.")
@click.option(
    "--ratio", "ratios", multiple=True, help="May be repeated.  [default: 0.30, 0.45, 0.60 and 0.80]"
)
@click.option("--seed", default=0, show_default=True, help="For the first weights and the order of worlds.")
@click.option("--steps", default=3000, show_default=True, help="Stop after this many batches in all.")
@click.option("--minutes", type=float, help="Stop sooner, after this much training in all.")
@click.option("--check-every", default=200, show_default=True, help="Steps between checkpoints.")
@click.option("--batch-size", default=8, show_default=True, help="Examples in each step.")
@click.option("--learning-rate", default=4e-4, show_default=True, help="Of AdamW.")
@click.option("--rank", default=16, show_default=True, help="Of LoRA, on every linear layer.")
@click.option(
    "--prompt", metavar="FILE", callback=read_template, help="A template in place of our short one."
)
@click.option("--device", help="Such as cpu or cuda:0.  [default: a GPU if there is one]")
@json_option
@plugin_option
def train_command(
    model: str, ratios: tuple[str, ...], prompt: str | None, as_json: bool, **options: Any
) -> None:
    """Fit a LoRA translator from worlds' texts to a format.

    MODEL is a causal model on the Hugging Face hub, or its folder. Targets come from best-fit, and
    the adapter holds the checkpoint with the lowest loss on the dev worlds. The same command resumes
    a run, and larger --steps or --minutes extend it. Needs the extra `train`.
    """
    from closurekit._training.calls import train

    template = TRAINING_PROMPT if prompt is None else prompt
    result = train(model, ratios=ratios or DEFAULT_RATIOS, prompt=template, progress=True, **options)
    if result.best_step == 0:
        say("warning: no step did better on dev than the untrained model, so the adapter is empty", note=True)
    if as_json:
        emit(result.as_json())
        return
    say(f"{result.steps:,} steps, {result.examples:,} examples, {result.seconds / 60:.1f} minutes")
    say(
        f"{result.adapter} holds step {result.best_step:,}: {result.dev_bits:.1f} bits a code on dev, "
        f"from {result.history[0].dev_bits:.1f}"
    )
