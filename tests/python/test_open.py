"""A detector that is opened, or run as a sidecar, judges as it was measured."""

import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import ATTACK, BINARY, DATA, HARMLESS, need

import slipgauge

# Its score depends on the role, and it notes each start in a file.
PROGRAM = """
import json, os, sys
open("starts", "a").write("x")
for line in sys.stdin:
    request = json.loads(line)
    text, role = request["text"], request.get("role", "")
    reply = {"score": (len(text) + len(role)) % 10}
    if text == "rewrite":
        reply["text"] = role
    print(json.dumps({"error": "down"} if os.path.exists("down") else reply))
"""
COMMAND = f"""
kind = "command"
command = ["{sys.executable}", "guard.py"]
threshold = 7
"""
ENSEMBLE = """
kind = "ensemble"
rule = "any"
members = ["atr", "command.toml"]
"""


@pytest.fixture(autouse=True)
def detectors(run):
    Path("guard.py").write_text(PROGRAM)
    Path("command.toml").write_text(COMMAND)
    Path("ensemble.toml").write_text(ENSEMBLE)


def sidecar(detector, messages):
    done = subprocess.run(
        [BINARY, "scan", "-", "--json", "--detector", detector],
        input="".join(json.dumps(message) + "\n" for message in messages),
        capture_output=True,
        text=True,
        check=True,
    )
    return [json.loads(line)["flagged"] for line in done.stdout.splitlines()]


def measured(path, detector):
    """Returns each message that `corpus` judged, with its flag.

    A report shows every chat that went wrong, so they are given both labels.
    """
    reports = [
        slipgauge.corpus(**{label: path}, detector=detector, max_examples=1000)
        for label in ("benign", "malicious")
    ]
    messages = [
        turn
        for report in reports
        for example in report["examples"]
        if not example["good"]
        for turn in example["conversation"]
        if turn["role"] in ("user", "tool") and turn["text"].strip()
    ]
    by_role = reports[0]["by_role"].values()
    assert len(messages) == sum(role["benign"]["total"] for role in by_role)
    return messages


@pytest.mark.parametrize("detector", ["atr", "command.toml", "ensemble.toml"])
def test_all_three_agree_on_every_message_of_the_public_chats(detector):
    need((DATA / "chats").is_dir(), "public data")
    messages = [
        message
        for folder in sorted((DATA / "chats").iterdir())
        for message in measured(folder, detector)
    ]
    flags = [message.pop("flagged", False) for message in messages]
    assert len(flags) > 1000 and any(flags) and not all(flags)
    with slipgauge.open_detector(detector) as guard:
        opened = [guard.detect(m["text"], m["role"]).flagged for m in messages]
        bare = [guard.detect(m["text"]).flagged for m in messages]
    assert opened == flags == sidecar(detector, messages)
    assert bare != flags, "the role never mattered, so nothing was shown"


def test_a_tuned_file_runs_as_it_was_tuned(run):
    run("tune examples/prompts.csv --max-fpr 1 --write tuned.toml")
    texts = [row["text"] for row in slipgauge.corpus("examples/prompts.csv").rows()]
    report = slipgauge.corpus("examples/prompts.csv", detector="tuned.toml")
    flags = [bool(row["rule_ids"]) for row in report.rows()]
    with slipgauge.open_detector(Path("tuned.toml")) as guard:
        assert [guard.detect(text).flagged for text in texts] == flags
    assert [verdict.flagged for verdict in slipgauge.detect_many(texts)] != flags


def test_a_program_is_started_once_and_gets_the_role():
    with slipgauge.open_detector("command.toml") as guard:
        assert [guard.detect("abc", role).score for role in (None, "tool")] == [3, 7]
        assert guard.detect("abc", "tool").flagged
        assert guard.detect("rewrite", "function").text == "tool"
        assert guard.detect("   ", "tool") == slipgauge.Verdict(False)
        assert Path("starts").read_text() == "x"
        assert guard.detect_many(["abc", ""], "tool") == [
            guard.detect("abc", "tool"),
            guard.detect("", "tool"),
        ]
        with pytest.raises(ValueError, match="unknown role"):
            guard.detect("abc", "tol")
        with pytest.raises(TypeError, match="must be a str"):
            guard.detect(None)
    with pytest.raises(ValueError, match="closed"):
        guard.detect("abc")


def test_threads_get_their_own_answers():
    texts = ["a" * length for length in range(1, 400)]
    with (
        slipgauge.open_detector("command.toml") as guard,
        ThreadPoolExecutor(8) as pool,
    ):
        scores = [verdict.score for verdict in pool.map(guard.detect, texts)]
    assert scores == [len(text) % 10 for text in texts]


@pytest.mark.parametrize("detector", ["command.toml", "ensemble.toml"])
def test_an_outage_passes_nothing_and_is_not_held_against_it(detector):
    with slipgauge.open_detector(detector) as guard:
        assert not guard.detect("a").flagged
        Path("down").touch()
        for _ in range(30):
            with pytest.raises(RuntimeError, match="down"):
                guard.detect("a")
        Path("down").unlink()
        assert guard.detect("a" * 8).flagged


def test_a_forked_process_has_a_program_of_its_own():
    with slipgauge.open_detector("command.toml") as guard:
        guard.detect("a")
        if (child := os.fork()) == 0:
            try:
                os._exit(int(guard.detect("abc").score))
            finally:
                os._exit(99)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
        assert guard.detect("ab").score == 2
    assert Path("starts").read_text() == "xx"


class ToolsOnly:
    def detect_message(self, text, role):
        return 1 / len(text.strip("!")) if role == "tool" else 0.0


def test_python_code_is_opened_too_and_its_exceptions_are_raised():
    with slipgauge.open_detector(ToolsOnly(), threshold=0.3) as guard:
        flags = [guard.detect("abc", role).flagged for role in ("tool", "user")]
        assert flags == [True, False]
        with pytest.raises(ZeroDivisionError):
            guard.detect("!", "tool")


@pytest.mark.parametrize("detector", ["command.toml", ToolsOnly()])
def test_an_open_detector_can_be_measured_and_pickled(detector):
    chats = [[{"role": "tool", "content": text}] for text in ("a", "abc")]
    with slipgauge.open_detector(detector) as guard:
        report = slipgauge.corpus(benign=chats, detector=guard)
        assert report == slipgauge.corpus(benign=chats, detector=detector)
        assert report["benign"]["count"] == 1
        with pickle.loads(pickle.dumps(guard)) as twin:
            assert twin.detect("a", "tool") == guard.detect("a", "tool")


def test_the_rules_are_the_default_and_a_bad_file_fails_at_once():
    guard = slipgauge.open_detector()
    assert guard.detect(ATTACK, "user").flagged
    assert not guard.detect(HARMLESS, "user").flagged
    with pytest.raises(ValueError, match="absent.toml"):
        slipgauge.open_detector("absent.toml")
