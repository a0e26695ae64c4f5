"""The entry point of the `closurekit` command."""

import atexit
import gc
import io
import sys


def run() -> None:
    # Starting up and decoding make many objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it cannot hold every name
        sys.stdout.reconfigure(errors="backslashreplace")
    from closurekit._cli.main import main

    main(prog_name="closurekit")


if __name__ == "__main__":
    run()
