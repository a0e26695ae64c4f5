"""Finding the code among thinking, tags, end tokens and fences."""

import random

import pytest

import closurekit
from closurekit._syntax.wrapping import unwrap

CODE = '{"a": 1}'


def found(text, **options):
    start, end, warnings = unwrap(text, name="plain-json", extensions=(".js",), **options)
    assert bool(warnings) == ((start, end) != (0, len(text)))
    return text[start:end].strip()


@pytest.mark.parametrize("strings", [False, True])
@pytest.mark.parametrize(
    "wrapping",
    [
        "@",
        "<think>no</think>@",
        "the prompt opened it\n</think>\n\n@",
        '<think>a 5" nail</think>@',
        "<think>no</think>\n<think>nor this</think>@",
        "<think>a </reasoning> b</think>@",
        "<Thinking>\nno\n</Thinking>\n@",
        "Let me see.\n<thinking>no</thinking>\n@",
        "@\n<reasoning>since it is</reasoning>\n",
        "[THINK]no[/THINK]@</s>",
        "◁think▷no◁/think▷@",
        "<|channel|>analysis<|message|>no<|end|><|start|>assistant<|channel|>final<|message|>@<|return|>",
        "<|start|>assistant<|channel|>final <|constrain|>json<|message|>@",
        "analysisWe need to think.assistantfinal@",
        "<|channel>thought\nno<channel|>@<turn|>",
        "<|begin_of_thought|>no<|end_of_thought|><|begin_of_solution|>@<|end_of_solution|>",
        "<|START_THINKING|>no<|END_THINKING|><|START_RESPONSE|>@<|END_RESPONSE|><|END_OF_TURN_TOKEN|>",
        "<think>put it in <answer>tags</answer></think>\n<answer>\n@\n</answer>",
        "In <answer> tags: <answer>@</answer> Done.",
        "<answer>@",
        "@</answer>",
        "<answer>```json\n@\n```</answer><|im_end|>",
        "@<|im_end|>\n<|endoftext|>",
        "@ <｜end▁of▁sentence｜>",
        "@<end_of_turn>\n<eos><pad><pad>",
        "```\n@\n```<|eot_id|>",
        "```json @```",
        "```json@```",
        "``` @ ```",
        "```@\n```",
        "```json\n@```",
        "```json\n@",
        '```json title="a.json"\r\n@\r\n```',
        "````json\n@\n````",
        "Here it is: ```json\n@\n```",
        "Here it is: ```\n@\n``` Anything else?",
        "Here it is: ```json @``` Anything else?",
        "Put it in ``` marks:\n```\n@\n```",
        "As ```json```:\n```\n@\n```",
        "@\n```",
        "@```",
        "```\n@\n```\nRun:\n```sh\nls\n```",
        "```sh\nls\n```\n```JSON\n@\n```\n```json\n[]\n```",
        "```\nls\n```\n```js\n@\n```",
        "Run ```ls -l```, then ```plain-json @```",
    ],
)
def test_the_code_is_found(wrapping, strings):
    assert found(wrapping.replace("@", CODE), strings=strings) == CODE


@pytest.mark.parametrize(
    "text", ["<think>x = 1", "[THINK]x = 1", " <thinking>x = 1", "<|channel|>analysis<|message|>x = 1<|end|>"]
)
def test_thinking_that_never_closes_leaves_nothing(text):
    assert found(text) == ""


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("So: ```x = 2; y = 3``` is it.", "x = 2; y = 3"),
        ("```x = 2\ny = 3\n```", "x = 2\ny = 3"),
        ("```text = 2```", "text = 2"),
        ("```text x = 2```", "x = 2"),
        ("```x is 2.```", "x is 2."),
        ("x = 2<|im_end|>\n<|im_start|>user\ny = 3", "x = 2"),
        ("analysis = 2", "analysis = 2"),
        ("a<b;c>d", "a<b;c>d"),
    ],
)
def test_code_beside_a_marker_is_kept(text, code):
    assert found(text) == code


@pytest.mark.parametrize(
    "marker", ["</think>", "<think>", "```", "```json x```", "<answer>", "[/THINK]", "<|im_end|>", '\\"</s>']
)
@pytest.mark.parametrize("shape", ['note = "@"', '{"a": "@", "b": "x @ y"}', '{\n "a": "@",\n "@": 1\n}'])
def test_a_marker_in_a_string_is_part_of_the_value(shape, marker):
    code = shape.replace("@", marker)
    for wrapping in ("@", "<think>no</think>@", "```json\n@\n```", "<answer>@</answer></s>"):
        assert found(wrapping.replace("@", code), strings=True) == code


def test_a_format_for_free_text_keeps_the_working_around_a_bare_answer():
    assert found("x = 2\n<answer>2</answer>", fences=False) == "x = 2\n<answer>2</answer>"
    assert found("x = 1?\n<answer>x = 2</answer>", fences=False) == "x = 2"


def test_wrapping_is_charged_and_draws_a_warning_where_it_stands():
    code = "[THINK]no[/THINK]\n<answer>x=2</answer></s>"
    result = closurekit.score(code, "x = 2", "ccl-min", budget=3)
    assert (result.verdict, result.size, result.score) == ("exact", len(code), 0)
    places = [(one.code, one.line, one.column) for one in result.diagnostics]
    assert places == [("wrapped", 1, 10), ("wrapped", 2, 1), ("wrapped", 2, 21)]


def test_any_mixture_of_markers_gives_a_span_of_the_text():
    pieces = [
        "```",
        "````",
        "json",
        "\n",
        " ",
        '"',
        "x",
        "<think>",
        "</think>",
        "<answer>",
        "</answer>",
        "</s>",
    ]
    draw = random.Random(0)
    for _ in range(2000):
        text = "".join(draw.choices(pieces, k=draw.randrange(10)))
        start, end, _ = unwrap(text, strings=draw.random() < 0.5, name="json")
        assert 0 <= start <= end <= len(text), text
