"""What every fuzz target shares. A target is a script that needs atheris and takes libFuzzer's flags:

    python tests/fuzz/decoders.py trace -max_total_time=300

It imports the product inside `with instrumented():`, and calls `run` with a function of bytes that lets
only the product's own errors pass. Inputs that fail are saved in the temporary folder.
"""

import sys
import tempfile
from pathlib import Path

import atheris


def instrumented():
    """Give coverage feedback for the product's modules that are imported inside this block."""
    return atheris.instrument_imports(include=["closurekit", "closurekit_plugins"])


def run(target, samples, *, words=(), max_length=4096):
    """Fuzz `target(data)`, starting from `samples` (bytes), with `words` (text) to splice in."""
    folder = Path(tempfile.mkdtemp(prefix="closurekit-fuzz-"))
    corpus = folder / "corpus"
    corpus.mkdir()
    for number, sample in enumerate(samples):
        (corpus / str(number)).write_bytes(sample)
    flags = [f"-max_len={max_length}", "-timeout=30", "-rss_limit_mb=2048", f"-artifact_prefix={folder}/"]
    flags.append("-len_control=10")  # the default keeps inputs short for longer than a run lasts
    if words:
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
        (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))
        flags.append(f"-dict={folder / 'words'}")
    given = [argument for argument in sys.argv[1:] if argument.startswith("-")]
    atheris.Setup([sys.argv[0], *flags, "-print_final_stats=1", *given, str(corpus)], target)
    atheris.Fuzz()


def scratch_file(name):
    """A path at which a target can save each input for a reader that takes files."""
    return Path(tempfile.mkdtemp(prefix="closurekit-fuzz-")) / name
