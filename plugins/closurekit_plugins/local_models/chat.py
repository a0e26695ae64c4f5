"""A chat model's template, made to give the same prompt on every day and to lead straight into the answer."""

from datetime import datetime
from typing import Any

from closurekit import PluginError

_DAY = datetime(2026, 1, 15, 12)
_QUESTION, _ANSWER = "What survived?", "Nothing was lost."

# transformers lets no function into a template, so a macro takes the place of its `strftime_now`.
_FIELDS = {f"%{letter}": _DAY.strftime(f"%{letter}") for letter in "aAbBcdDeFHIjmMpSTuwxXyYzZ"}
_FIELDS |= {f"%-{letter}": _FIELDS[f"%{letter}"].lstrip("0") or "0" for letter in "dHIjmMS"}
_FILTERS = "".join(f"|replace({field!r}, {text!r})" for field, text in _FIELDS.items())
_FIXED_CLOCK = "{% macro strftime_now(format) %}{{ format" + _FILTERS + " }}{% endmacro %}"


class Chat:
    def __init__(self, model: str, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        template = tokenizer.get_chat_template()
        self.date = f"{_DAY:%Y-%m-%d}" if "strftime_now" in template else None
        self._template = _FIXED_CLOCK + template if self.date else template
        opened = self._render(_QUESTION)
        if _QUESTION not in opened:
            raise self._unusable("leaves the prompt out, as those for models that take images often do")
        self._lead_in = self._find_lead_in(opened)

    def prompt(self, text: str) -> str:
        return self._render(text) + self._lead_in

    def _find_lead_in(self, opened: str) -> str:
        """What must follow the template, if reasoning is not to be passed off as the code."""
        if opened.rstrip().endswith("<think>"):
            return "\n</think>\n\n"
        if opened.endswith("<|start|>assistant"):
            # Left to choose a channel, gpt-oss starts to reason. A finished chat shows the final channel.
            finished = self._render(_QUESTION, _ANSWER)
            return finished.partition(_ANSWER)[0].rpartition("<|start|>assistant")[2]
        return ""

    def _render(self, question: str, answer: str | None = None) -> str:
        turns = [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
        try:
            return str(
                self._tokenizer.apply_chat_template(
                    turns if answer else turns[:1],
                    chat_template=self._template,
                    add_generation_prompt=not answer,
                    tokenize=False,
                    enable_thinking=False,
                )
            )
        except Exception as error:  # a template can raise anything
            raise self._unusable(f"failed with {type(error).__name__}: {str(error)[:300]}") from error

    def _unusable(self, fault: str) -> PluginError:
        return PluginError(
            f"the chat template of `{self._model}` {fault}; expected one that takes a user's message as "
            "plain text. Choose another model, or serve this one and use openai:MODEL"
        )
