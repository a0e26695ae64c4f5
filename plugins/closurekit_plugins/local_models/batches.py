"""A causal network over batches of token ids: what it writes, and what a given reply costs it."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import GenerationConfig


def reply_nats(network: Any, examples: Sequence[tuple[list[int], list[int]]], stops: list[int]) -> Any:
    """For each (prompt, reply), -ln of the probability of the reply followed by any stop: (examples,)."""
    width = max(len(prompt) + len(reply) for prompt, reply in examples)
    # Padding on the right needs no mask, since no token attends to a later one.
    ids = torch.full((len(examples), width), stops[0])
    scored = torch.zeros_like(ids, dtype=torch.bool)
    for row, (prompt, reply) in enumerate(examples):
        ids[row, : len(prompt) + len(reply)] = torch.tensor(prompt + reply)
        scored[row, len(prompt) - 1 : len(prompt) + len(reply)] = True
    ids, scored = ids.to(network.device), scored.to(network.device)

    # The output layer is the larger half of a small model, so it gets only the positions that are scored.
    head = network.get_output_embeddings()
    with head.register_forward_pre_hook(lambda _, hidden: (hidden[0][scored][None],)):
        logs = network(input_ids=ids, use_cache=False).logits[0].float().log_softmax(-1)

    # Each position is right with any of a row of tokens: all the stops, or the one next token.
    choices = [row for _, reply in examples for row in [*([token] * len(stops) for token in reply), stops]]
    right = logs.gather(1, torch.tensor(choices, device=logs.device))
    parts = right.split([len(reply) + 1 for _, reply in examples])
    return -torch.stack([part[:-1, 0].sum() + part[-1].logsumexp(0) for part in parts])


def generate(
    network: Any,
    prompts: Sequence[list[int]],
    seeds: Sequence[int],
    *,
    stops: list[int],
    cap: int,
    temperature: float,
) -> list[tuple[list[int], bool]]:
    """Each prompt's reply without its stop, and whether the cap cut it off."""
    width = max(map(len, prompts))
    ids = [[stops[0]] * (width - len(prompt)) + prompt for prompt in prompts]
    mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
    generators = [torch.Generator().manual_seed(seed) for seed in seeds]

    def sample(_: Any, scores: Any) -> Any:
        # The largest logit after Gumbel noise is a sample. With a generator for each prompt, a reply
        # does not depend on its neighbours in the batch, so a resumed run draws the same codes.
        draws = [torch.empty(scores.shape[1]).exponential_(generator=each) for each in generators]
        return scores - temperature * torch.stack(draws).log().to(scores.device)

    # A model's own defaults, such as a repetition penalty, would silently change the codes.
    network.generation_config = GenerationConfig(
        max_new_tokens=cap, do_sample=False, eos_token_id=stops, pad_token_id=stops[0]
    )
    written = network.generate(
        input_ids=torch.tensor(ids, device=network.device),
        attention_mask=torch.tensor(mask, device=network.device),
        logits_processor=[sample] if temperature else [],
    )
    replies = []
    for tokens in written[:, width:].tolist():
        end = next((place for place, token in enumerate(tokens) if token in stops), None)
        replies.append((tokens[:end], end is None))
    return replies
