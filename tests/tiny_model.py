"""A real network, small enough to train in a second or two."""

import pytest

import closurekit


@pytest.fixture(scope="session")
def make_model(tmp_path_factory):
    """`make_model()` saves a new network with random weights and a tokenizer, and gives their folder."""
    pytest.importorskip("peft")
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

    torch.set_num_threads(1)
    pieces = ByteLevelBPETokenizer()
    texts = [world.source for world in closurekit.worlds(40, split="train")]
    pieces.train_from_iterator(texts, vocab_size=500, special_tokens=["<end>", "<turn>"], show_progress=False)

    def make(kind="gpt_neox", *, seed=0, chat=None, layers=2, **options):
        folder = tmp_path_factory.mktemp("model")
        pieces.save(str(folder / "tokenizer.json"))
        tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"), eos_token="<end>")
        tokenizer.chat_template = chat
        tokenizer.save_pretrained(folder)
        shape = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": layers, "vocab_size": 500}
        rest = {"intermediate_size": 64, "initializer_range": 0.3, "bos_token_id": 0, "eos_token_id": 0}
        torch.manual_seed(seed)
        config = AutoConfig.for_model(kind, **(shape | rest | options))
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def model(make_model):
    return make_model()


@pytest.fixture(scope="session")
def splits():
    """Two-fact worlds for `train`, as its keywords."""
    return {
        "worlds": closurekit.worlds(12, split="train", size=2),
        "dev": closurekit.worlds(4, split="dev", size=2),
    }


@pytest.fixture(scope="session")
def trained(model, splits, tmp_path_factory):
    """The result of a short run in ccl-min. Copy its folder before changing it."""
    options = {"steps": 24, "check_every": 8, "batch_size": 4, "learning_rate": 0.01, "rank": 4}
    return closurekit.train(
        model, format="ccl-min", output=tmp_path_factory.mktemp("run"), **splits, **options
    )
