"""Units from a Hugging Face `tokenizer.json`."""

from pathlib import Path

import tokenizers

from closurekit import PluginError
from closurekit.sdk import Tokenizer
from closurekit_plugins.tokenizers.downloads import fingerprint, hub_file


class HuggingFace(Tokenizer):
    def __init__(self, name: str, file: Path) -> None:
        self.name, self._file = name, file
        self.version = fingerprint(file)
        self._tokenizer = tokenizers.Tokenizer.from_str(file.read_text("utf-8-sig"))
        # A tokenizer.json may ask for any of these, and each would change the count.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        if getattr(self._tokenizer.model, "dropout", None):
            self._tokenizer.model.dropout = None

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def __reduce__(self) -> tuple[object, ...]:
        return HuggingFace, (self.name, self._file)


def load_file(unit: str, path: str | Path) -> Tokenizer:
    try:
        return HuggingFace(unit, Path(path))
    except OSError as error:
        raise PluginError(f"cannot read the vocabulary {path}: {error.strerror}") from error
    except Exception as error:  # the library raises nothing narrower
        advice = "for GPT-2's vocab.json and merges.txt, give their folder as `gpt2:FOLDER`"
        raise PluginError(f"{path} is not a Hugging Face tokenizer.json ({error}); {advice}") from error


def load_model(unit: str, model: str) -> Tokenizer:
    """The tokenizer of a model on the hub, or in a local folder."""
    if Path(model).is_dir():
        return load_file(unit, Path(model, "tokenizer.json"))
    advice = "Check the model's name, or copy its tokenizer.json here and give that file's path as the unit."
    return load_file(unit, hub_file(unit, model, "tokenizer.json", advice))
