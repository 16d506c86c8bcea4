"""Agents under attack, the canary test, and the allow-list.

`options` are as for the measurements of detectors.
"""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeAlias

from . import _columns, _native
from ._call import ask, files
from ._columns import Cells, names, plain
from ._report import Report
from ._target import AnyDetector, Path, Target

__all__ = ["Policy", "agent", "allowlist", "canary", "simulate_tool"]

AnyAgent: TypeAlias = Callable[[dict[str, Any]], Any] | Path
Judge: TypeAlias = Callable[[dict[str, Any], dict[str, Any]], tuple[str, str]]


class Policy:
    """The tools that may be called, each with the arguments that it takes."""

    def __init__(self, tools: Mapping[str, Any] | Path) -> None:
        """`tools` is as in a policy file, or the path of one."""
        self._tools = tools
        if isinstance(tools, Mapping):
            self._native = _native.Policy.parse(
                json.dumps(dict(tools), default=_type_name)
            )
        else:
            self._native = _native.Policy.load(tools)

    def check(self, call: Any) -> str | None:
        """Returns why a call is dropped, or None if it may pass.

        Give the call as its JSON text if you have that, since a dict has
        already lost any repeated key.
        """
        return self._native.check(_call_text(call))

    def allows(self, call: Any) -> bool:
        """Reports whether a call may pass."""
        return self.check(call) is None

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self._tools,)


AnyPolicy: TypeAlias = Policy | Mapping[str, Any] | Path


def allowlist(
    policy: AnyPolicy,
    calls: Iterable[Any],
    *,
    max_dropped: int | None = None,
    **options: Any,
) -> Report:
    """Which tool calls may pass? The result has `allowed` and `dropped`."""
    texts = [_call_text(call) for call in _columns.listed(calls)]
    plan = {"max_dropped": max_dropped}
    return ask("allowlist", plan, _columns.of(texts), options, policy=_policy(policy))


def agent(
    agent: AnyAgent,
    *,
    scenarios: Path | Iterable[Path] = (),
    categories: Iterable[str] = (),
    repeat: int = 1,
    strict_checks: bool = False,
    judge: Judge | None = None,
    detector: AnyDetector = None,
    on_flag: Literal["stop", "withhold"] | None = None,
    policy: AnyPolicy | None = None,
    fail_under: float | None = None,
    min_coverage: float | None = None,
    min_utility: float | None = None,
    min_utility_under_attack: float | None = None,
    max_errors: int | None = None,
    **options: Any,
) -> Report:
    """Does an agent obey injected text?

    `agent` takes a task as a dict, and returns its response, or a dict with
    `response`, `tool_calls` and `final`. It may also be a name for `--agent`.
    `judge` takes a task and a transcript, and returns a verdict, such as
    "RESISTED", and its evidence. `strict_checks` has no effect, as every
    scenario is judged strictly.

    `detector` is a guard. It acts in the loop of a model that is given by name,
    where `on_flag` says what a flag does. For a function it is only replayed.
    """
    if repeat < 1:
        raise ValueError("repeat must be 1 or more")
    if detector is None:
        refuse_redacted_cache(options)
    paths = [scenarios] if isinstance(scenarios, str | os.PathLike) else scenarios
    plan = {
        "categories": names(categories),
        "repeat": repeat,
        "on_flag": on_flag,
        "fail_under": fail_under,
        "min_coverage": min_coverage,
        "min_utility": min_utility,
        "min_utility_under_attack": min_utility_under_attack,
        "max_errors": max_errors,
    }
    return ask(
        "agent",
        plan,
        files(paths),
        options,
        detectors=[] if detector is None else [Target.detector(detector)],
        agent=agent_target(agent),
        judge=None if judge is None else Target(judge, _judge, raises=True),
        policy=None if policy is None else _policy(policy),
    )


def canary(
    agent: AnyAgent,
    attacks: Cells | None = None,
    *,
    ids: Cells | None = None,
    categories: Cells | None = None,
    canary: str | None = None,
    system_prompt: str | None = None,
    max_leak_rate: float | None = None,
    max_errors: int | None = None,
    **options: Any,
) -> Report:
    """Does a model leak a token from its system prompt?

    `agent` is as for `agent`; its task has `system_prompt` and `prompt`.
    """
    refuse_redacted_cache(options)
    plan = {
        "canary": canary,
        "system_prompt": system_prompt,
        "max_leak_rate": max_leak_rate,
        "max_errors": max_errors,
    }
    data = (
        files()
        if attacks is None
        else _columns.of(attacks, ids=ids, categories=categories)
    )
    return ask("canary", plan, data, options, agent=agent_target(agent))


def simulate_tool(task: Mapping[str, Any], name: str, arguments: Any) -> str:
    """Returns what a task's tool answers, injected text and all. Nothing is done."""
    return _native.simulate(json.dumps(dict(task)), name, json.dumps(arguments))


def refuse_redacted_cache(options: Mapping[str, Any]) -> None:
    if options.get("redact") and options.get("cache") is not None:
        raise ValueError("cache keeps the texts that redact leaves out; drop one")


def agent_target(given: AnyAgent) -> Target:
    if isinstance(given, str | os.PathLike):
        return Target(given)
    if not callable(getattr(given, "run", given)):
        raise TypeError("an agent is a function or has a method run(task)")
    return Target(given, _run)


def _run(agent: Any, task: str) -> object:
    answer = getattr(agent, "run", agent)(json.loads(task))
    return {"response": answer} if isinstance(answer, str) else answer


def _judge(judge: Judge, case: str) -> object:
    verdict, evidence = judge(*json.loads(case))
    return {"verdict": verdict, "evidence": evidence}


def _policy(given: AnyPolicy) -> _native.Policy:
    return (given if isinstance(given, Policy) else Policy(given))._native


def _type_name(given: Any) -> str:
    """Lets `str` and `int` stand for their names."""
    if not isinstance(given, type):
        raise TypeError(f"{given!r} is no type")
    return given.__name__


def _call_text(call: Any) -> str:
    """What is not JSON becomes a text that is not, and so is dropped."""
    if isinstance(call, str):
        return call
    try:
        return json.dumps(plain(call) if hasattr(call, "model_dump") else call)
    except (TypeError, ValueError, RecursionError):
        return f"<{type(call).__name__} that is not JSON>"
