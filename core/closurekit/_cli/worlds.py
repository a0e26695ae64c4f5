"""`closurekit worlds`."""

import click

from closurekit._cli.common import emit, example, json_option, say
from closurekit._io.progress import progress_bar
from closurekit._io.schema import SCHEMA_VERSION
from closurekit._worlds.calls import stream_worlds
from closurekit._worlds.files import write_worlds
from closurekit._worlds.generator import DEFAULT_SIZE, GENERATOR_VERSION, KINDS, UNSEEN
from closurekit._worlds.quantities import SPLITS


@click.command(
    "worlds",
    epilog=example(
        "closurekit worlds --split train -o train.jsonl",
        "closurekit worlds --count 200 --seed 1 --unseen names -o new-names.jsonl",
        "closurekit worlds --kind notes -o notes.jsonl",
    ),
)
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    default="arithmetic",
    show_default=True,
    help="Equations that determine every value, equations that leave most open, or a conversation "
    "with owners, limits, dates and corrections.",
)
@click.option("--count", type=int, help="How many worlds.  [default: 24000 for train, else 200]")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same bytes.")
@click.option(
    "--split", type=click.Choice(SPLITS), default="test", show_default=True, help="Splits share no world."
)
@click.option(
    "--size",
    default=DEFAULT_SIZE,
    show_default=True,
    help="Quantities in a world. Notes have twice as many facts.",
)
@click.option("--depth", type=int, help="Links in the longest chain of quantities.  [default: 3]")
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
    kind: str,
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
    """Generate short texts together with the facts that they state."""
    total, stream = stream_worlds(
        count, kind=kind, seed=seed, split=split, size=size, depth=depth, redundancy=redundancy, unseen=unseen
    )
    write_worlds(output, progress_bar(stream, total=total, unit="worlds", shown=True))
    if output == "-":
        return
    if as_json:
        stamp = {"schema_version": SCHEMA_VERSION, "generator": GENERATOR_VERSION}
        emit({**stamp, "file": output, "kind": kind, "count": total, "split": split, "seed": seed})
    else:
        say(f"wrote {total:,} {split} world{'s' * (total != 1)} to {output}", note=True)
