"""Units from tiktoken."""

import base64
import hashlib
from importlib import util
from pathlib import Path
from typing import Any

import tiktoken

from closurekit import PluginError
from closurekit.sdk import Tokenizer
from closurekit_plugins.tokenizers.downloads import fetched, fingerprint, hub_file

_GPT2_FILES = ("merges.txt", "vocab.json")


class Encoding(Tokenizer):
    def __init__(self, name: str, version: str, encoding: tiktoken.Encoding) -> None:
        self.name, self.version, self._encoding = name, version, encoding

    def count(self, text: str) -> int:
        try:
            return len(self._encoding.encode_ordinary(text))
        except BaseException as error:
            # A very long run of spaces overflows tiktoken's regex engine, and its panic is no Exception.
            if type(error).__name__ == "PanicException":
                raise ValueError(f"tiktoken cannot split this text: {error}") from None
            raise


def load_encoding(unit: str, encoding: str, path: str | None) -> Tokenizer:
    """A named encoding, with its own vocabulary or the one at `path`."""
    definitions = _private_copy("tiktoken_ext.openai_public")
    if encoding not in definitions.ENCODING_CONSTRUCTORS:
        raise PluginError(
            f"{path} holds tokens but not the rule that splits a text, so name the encoding that it belongs "
            f"to, as in `cl100k_base:{path}`"
        )
    if encoding == "gpt2":
        advice = (
            "Copy merges.txt and vocab.json of openai-community/gpt2 to a folder, and give `gpt2:FOLDER`."
        )
        files = [
            Path(path, file) if path else hub_file(unit, "openai-community/gpt2", file, advice)
            for file in _GPT2_FILES
        ]
    elif path:
        files = [Path(path)]
    else:
        advice = (
            f"Copy {encoding}.tiktoken from a machine that can download it, and give its path as the unit."
        )
        return Encoding(unit, encoding, fetched(unit, lambda: tiktoken.get_encoding(encoding), advice))

    def pinned(vocab_bpe_file: str, encoder_json_file: str, **hashes: Any) -> dict[bytes, int]:
        loader = _private_copy("tiktoken.load")
        loader.read_file_cached = _checked_bytes
        return dict(loader.data_gym_to_mergeable_bpe_ranks(*files, **hashes))

    definitions.data_gym_to_mergeable_bpe_ranks = pinned
    definitions.load_tiktoken_bpe = lambda *_, **__: _ranks(files[0])
    try:
        definition = definitions.ENCODING_CONSTRUCTORS[encoding]()
        built = tiktoken.Encoding(
            unit,
            pat_str=definition["pat_str"],
            mergeable_ranks=definition["mergeable_ranks"],
            special_tokens={},
        )
        return Encoding(unit, fingerprint(*files), built)
    except OSError as error:
        raise PluginError(f"cannot read the vocabulary {error.filename}: {error.strerror}") from error
    except ValueError as error:
        raise PluginError(f"{path or files[0]} is not a vocabulary for {encoding}: {error}") from error


def _private_copy(name: str) -> Any:
    """A copy of one of tiktoken's modules, whose file loaders can be replaced safely."""
    spec = util.find_spec(name)
    assert spec is not None and spec.loader is not None
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _checked_bytes(file: Path, expected_hash: str) -> bytes:
    """tiktoken's own reader would copy the file into its cache, which may be read-only."""
    content = file.read_bytes()
    if hashlib.sha256(content).hexdigest() != expected_hash:
        raise ValueError(f"{file.name} differs from the published file; copy it again, byte for byte")
    return content


def _ranks(file: Path) -> dict[bytes, int]:
    """tiktoken's own reader caches a local file by its path, and would go on serving an old copy."""
    rows = [line.split() for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
    if not all(len(row) == 2 and row[1].isdigit() and int(row[1]) < 2**31 for row in rows):
        raise ValueError("expected a base64 token and its rank on each line")
    ranks = {base64.b64decode(token, validate=True): int(rank) for token, rank in rows}
    if len(set(ranks.values())) < len(rows) or not all(bytes([byte]) in ranks for byte in range(256)):
        raise ValueError("expected each token and rank once, and all 256 single bytes among the tokens")
    return ranks
