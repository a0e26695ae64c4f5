"""`closurekit worlds`."""

import click

from closurekit._cli.common import emit, example, json_option, say
from closurekit._io.progress import progress_bar
from closurekit._io.schema import SCHEMA_VERSION
from closurekit._worlds.calls import stream_worlds
from closurekit._worlds.files import write_worlds
from closurekit._worlds.generator import DEFAULT_SIZE, GENERATOR_VERSION, UNSEEN
from closurekit._worlds.quantities import SPLITS


@click.command(
    "worlds",
    epilog=example(
        "closurekit worlds --split train -o train.jsonl",
        "closurekit worlds --count 200 --seed 1 --unseen names -o new-names.jsonl",
    ),
)
@click.option("--count", type=int, help="How many worlds.  [default: 24000 for train, else 200]")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same bytes.")
@click.option(
    "--split", type=click.Choice(SPLITS), default="test", show_default=True, help="Splits share no world."
)
@click.option("--size", default=DEFAULT_SIZE, show_default=True, help="Quantities in a world.")
@click.option("--depth", type=int, help="Links in the longest chain from a stated value.  [default: 3]")
@click.option("--redundancy", type=int, help="Redundant sentences in a world.  [default: 1]")
@click.option(
    "--unseen",
    type=click.Choice(UNSEEN),
    multiple=True,
    help="Use names or wordings that no training world has. May be repeated.",
)
@click.option(
    "-o", "--output", default="-", metavar="FILE", help="Where to write.  [default: standard output]"
)
@json_option
def worlds_command(
    count: int | None,
    seed: int,
    split: str,
    size: int,
    depth: int | None,
    redundancy: int | None,
    unseen: tuple[str, ...],
    output: str,
    as_json: bool,
) -> None:
    """Generate arithmetic micro-worlds with their facts."""
    total, stream = stream_worlds(
        count, seed=seed, split=split, size=size, depth=depth, redundancy=redundancy, unseen=unseen
    )
    write_worlds(output, progress_bar(stream, total=total, unit="worlds", shown=True))
    if output == "-":
        return
    if as_json:
        stamp = {"schema_version": SCHEMA_VERSION, "generator": GENERATOR_VERSION}
        emit({**stamp, "file": output, "count": total, "split": split, "seed": seed})
    else:
        say(f"wrote {total:,} {split} world{'s' * (total != 1)} to {output}", note=True)
