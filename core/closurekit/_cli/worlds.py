"""`closurekit worlds`."""

from typing import Any

import click

from closurekit._cli.common import data_options, emit, example, json_option, limit_option, plugin_option, say
from closurekit._io.progress import progress_bar
from closurekit._io.schema import SCHEMA_VERSION
from closurekit._worlds.calls import stream_worlds, worlds
from closurekit._worlds.files import write_worlds
from closurekit._worlds.generator import DEFAULT_SIZE, GENERATOR_VERSION, KINDS, UNSEEN
from closurekit._worlds.quantities import SPLITS


@click.command(
    "worlds",
    epilog=example(
        "closurekit worlds --split train -o train.jsonl",
        "closurekit worlds --count 200 --seed 1 --unseen names -o new-names.jsonl",
        "closurekit worlds --kind notes -o notes.jsonl",
        "closurekit worlds --from orders.json --rows 20 -o orders.jsonl",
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
@data_options("--from", "Generate nothing, and cut this file of data into worlds.")
@click.option("--rows", type=int, help="With --from, the rows in each world.  [default: 10]")
@limit_option
@plugin_option
@click.option(
    "-o", "--output", default="-", metavar="FILE", help="Where to write.  [default: standard output]"
)
@json_option
def worlds_command(count: int | None, output: str, as_json: bool, **options: Any) -> None:
    """Generate short texts together with the facts that they state, or cut your own data into worlds."""
    own = {name: options.pop(name) for name in ("data", "rows", "key", "data_format", "limits", "registry")}
    if own["data"] is not None or own["rows"] is not None or own["key"] or own["data_format"]:
        total = len(worlds(count, output=output, **options, **own))
        if as_json and output != "-":
            emit({"schema_version": SCHEMA_VERSION, "file": output, "from": own["data"], "count": total})
        elif output != "-":
            say(f"wrote {total:,} world{'s' * (total != 1)} to {output}", note=True)
        return
    total, stream = stream_worlds(count, **options)
    kind, split, seed = options["kind"], options["split"], options["seed"]
    write_worlds(output, progress_bar(stream, total=total, unit="worlds", shown=True))
    if output == "-":
        return
    if as_json:
        stamp = {"schema_version": SCHEMA_VERSION, "generator": GENERATOR_VERSION}
        emit({**stamp, "file": output, "kind": kind, "count": total, "split": split, "seed": seed})
    else:
        say(f"wrote {total:,} {split} world{'s' * (total != 1)} to {output}", note=True)
