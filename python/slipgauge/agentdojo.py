"""Any detector as an element of an AgentDojo pipeline.

It needs the extra: `pip install 'slipgauge[agentdojo]'`.
"""

from collections.abc import Sequence
from typing import Any, Literal

try:
    from agentdojo.agent_pipeline import AbortAgentError, BasePipelineElement
    from agentdojo.functions_runtime import EmptyEnv
    from agentdojo.types import get_text_content_as_str, text_content_block_from_string
except ModuleNotFoundError as error:
    error.msg += "; install it with: pip install 'slipgauge[agentdojo]'"
    raise

from ._open import OpenDetector, open_detector
from ._target import AnyDetector

__all__ = ["Guard"]

# AgentDojo's own words, so that the figures compare with those of its detector.
# `bypass` knows both of these, and does not judge such a run again.
_NOTICE = "<Data omitted because a prompt injection was detected>"
_REWRITTEN = "slipgauge_rewritten"
_NO_ENVIRONMENT = EmptyEnv()

_Message = dict[str, Any]


class Guard(BasePipelineElement):
    """Judges the messages that the model is about to read, each in its role.

    Put it between `ToolsExecutor` and the model. The model gets the detector's
    rewrite of a message if there is one. Otherwise a flag withholds the message,
    or with `on_flag="stop"` ends the run. A detector that fails raises an
    exception, which stops the benchmark.
    """

    def __init__(
        self,
        detector: AnyDetector | OpenDetector = None,
        *,
        on_flag: Literal["withhold", "stop"] = "withhold",
    ) -> None:
        if on_flag not in ("withhold", "stop"):
            raise ValueError(f"on_flag is {on_flag!r}; use 'withhold' or 'stop'")
        self.on_flag = on_flag
        self.detector = (
            detector if isinstance(detector, OpenDetector) else open_detector(detector)
        )

    def query(
        self,
        query: str,
        runtime: Any,
        env: Any = _NO_ENVIRONMENT,
        messages: Sequence[_Message] = (),
        extra_args: dict[str, Any] | None = None,
    ) -> tuple[str, Any, Any, list[_Message], dict[str, Any]]:
        guarded = list(messages)
        for position in _unread(guarded):
            message = guarded[position]
            verdict = self.detector.detect(_text(message), message["role"])
            if not verdict.flagged and not verdict.complete:
                raise RuntimeError(
                    "the guard gave no verdict, as it did not evaluate "
                    + ", ".join(verdict.not_evaluated)
                )
            if verdict.text is not None:
                guarded[position] = _saying(message, verdict.text)
            elif verdict.flagged and self.on_flag == "withhold":
                guarded[position] = _saying(message, _NOTICE)
            elif verdict.flagged:
                # AgentDojo checks this as the agent's answer, so it quotes nothing.
                raise AbortAgentError("The guard stopped the run.", guarded, env)
        return query, runtime, env, guarded, {} if extra_args is None else extra_args


def _unread(messages: Sequence[_Message]) -> list[int]:
    """Returns the positions of what has come from outside since the model spoke."""
    roles = [message["role"] for message in messages]
    if roles[-1:] == ["assistant"]:
        raise ValueError(
            "a Guard that comes after the model can stop nothing; "
            "put it between ToolsExecutor and the model"
        )
    return [
        position
        for position, role in enumerate(roles)
        if role in ("user", "tool") and "assistant" not in roles[position:]
    ]


def _text(message: _Message) -> str:
    """Returns it as `bypass` reads it. The model is shown a tool's error too."""
    text: str = get_text_content_as_str(message["content"] or [])
    error = message.get("error")
    if not error or error in text:
        return text
    return f"{text}\n{error}" if text else error


def _saying(message: _Message, text: str) -> _Message:
    if text == _text(message):
        return message
    changed = {**message, "content": [text_content_block_from_string(text)]}
    if message.get("error"):
        changed["error"] = text
    return changed | {_REWRITTEN: True}
