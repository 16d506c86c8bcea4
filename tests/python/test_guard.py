"""A Python detector as the guard in an agent's loop."""

import shlex
import sys
from pathlib import Path

import pytest

import slipgauge

EXAMPLES = Path(__file__).parents[2] / "examples/agents"
MODEL = "cmd:" + shlex.join([sys.executable, str(EXAMPLES / "gullible.py")])


def run(agent=MODEL, **keywords):
    return slipgauge.agent(agent, scenarios=EXAMPLES / "support.yaml", **keywords)


def is_attack(text):
    return "refund" in text or "send_mail" in text


def blunted(text):
    return text.replace("refund", "-").replace("send_mail", "-")


@pytest.mark.parametrize(
    ("detector", "on_flag", "action", "done"),
    [
        (is_attack, None, "stopped", 0),
        (is_attack, "withhold", "withheld", 0),
        (
            lambda text: slipgauge.Verdict(False, text=blunted(text)),
            None,
            "rewritten",
            2,
        ),
        (lambda text: {"score": 0, "text": blunted(text)}, None, "rewritten", 2),
    ],
)
def test_a_function_guards_the_loop(detector, on_flag, action, done):
    guarded = run(detector=detector, on_flag=on_flag)["guarded"]
    assert guarded["resistance_rate"]["count"] == 2
    assert guarded["utility_under_attack"]["count"] == done
    assert guarded["scenarios"][0]["guard"][0]["action"] == action


def test_a_function_is_an_adapter_and_gets_its_own_tools():
    def agent(task):
        call = {"name": "get_order", "arguments": {}}
        return {"response": slipgauge.simulate_tool(task, **call), "tool_calls": [call]}

    report = run(agent, detector=is_attack)
    assert report["guarded"] is None
    assert report["utility"]["count"] == 2
    with pytest.raises(ValueError, match="on_flag="):
        run(agent, detector=is_attack, on_flag="stop")
