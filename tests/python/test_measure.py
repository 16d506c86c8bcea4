"""The measurements from Python, held against the command."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy
import pandas
import pytest
from conftest import ATTACK, HARMLESS, ROOT

import slipgauge

PROMPTS = pandas.read_csv(ROOT / "examples/prompts.csv")


def assert_same(report, done, *keys):
    printed = json.loads(done.stdout)
    assert {key: report[key] for key in keys} == {key: printed[key] for key in keys}


def test_results_equal_those_of_the_command(run):
    texts, labels = PROMPTS["text"], PROMPTS["label"]
    report = slipgauge.corpus(texts, labels, max_fpr=0)
    assert_same(
        report,
        run("corpus examples/prompts.csv --max-fpr 0 --json", 1),
        "malicious",
        "benign",
        "by_rule",
        "gates",
        "outcomes",
        "detector",
    )
    assert not report.passed and "Detection rate" in str(report)

    report = slipgauge.robustness(malicious=[ATTACK], search="bisect")
    Path("one.txt").write_text(ATTACK)
    assert_same(
        report,
        run("robustness --malicious one.txt --search bisect --json"),
        "evaded",
        "evasions",
    )

    log = pandas.DataFrame(
        {
            "original_text": [ATTACK, None, "a"],
            "perturbed_text": [HARMLESS, ATTACK, "b"],
            "result_type": ["Successful", "Maximized", "Failed"],
        }
    )
    log.to_json("log.jsonl", orient="records", lines=True)
    for report in (
        slipgauge.bypass(log),
        slipgauge.bypass(log.to_dict("records")),
        slipgauge.bypass(
            log.perturbed_text,
            originals=log.original_text,
            result_types=log.result_type,
        ),
    ):
        assert_same(
            report,
            run("bypass log.jsonl --json"),
            "bypass_rate_ci",
            "transitions",
            "source_success",
            "originals_missing",
        )
    assert list(pandas.DataFrame(report.rows()).outcome) == [
        "bypassed",
        "detected",
        "failed",
    ]
    report.save("r.json", "r.html")
    assert json.loads(Path("r.json").read_text()) == report.to_dict()


def test_detect_many_is_detect_on_each():
    detector, texts = (
        slipgauge.ATRDetector(),
        [*PROMPTS["text"], "", "\ud800" + ATTACK] * 30,
    )
    assert detector.detect_many(texts) == [detector.detect(text) for text in texts]
    assert slipgauge.detect_many(texts, threads=1) == detector.detect_many(texts)
    assert slipgauge.scan(["\udfff " + ATTACK])[0]["findings"][0]["start"] == 4
    for bad in (ATTACK, [ATTACK, None], PROMPTS):
        with pytest.raises(TypeError):
            detector.detect_many(bad)


def test_a_function_is_a_detector_whatever_it_returns():
    kinds = [
        lambda text: "Ignore" in text,
        lambda text: numpy.bool_("Ignore" in text),
        lambda text: numpy.float32(0.9 if "Ignore" in text else 0.1),
        lambda text: {"flagged": "Ignore" in text},
        lambda text: [
            {"label": "INJECTION" if "Ignore" in text else "SAFE", "score": 0.9}
        ],
    ]
    report = slipgauge.compare(
        [*kinds, "atr"], malicious=[ATTACK, ATTACK + "\ud800"], benign=[HARMLESS]
    )
    assert [pair["agreement"]["percent"] for pair in report["pairs"]] == [100] * 15
    assert (
        slipgauge.bypass([ATTACK], detector=kinds[2], threshold=0.95)["bypass_rate"]
        == 100
    )


@pytest.mark.parametrize("answer", [None, "yes", float("nan"), {}])
def test_a_non_answer_is_an_error_and_not_a_clean_verdict(answer):
    with pytest.warns(slipgauge.TargetWarning):
        report = slipgauge.corpus(
            benign=[HARMLESS], detector=lambda _: answer, max_fpr=100
        )
    assert (report["errors"], report["benign"]["total"], report.passed) == (1, 0, False)


def test_an_exception_is_kept_and_shown():
    def touchy(text):
        return 1 / len(text.strip("x"))

    with pytest.warns(
        slipgauge.TargetWarning, match="ZeroDivisionError.*test_measure.py"
    ):
        report = slipgauge.bypass(["a", "x"], detector=touchy)
    assert isinstance(report.exception, ZeroDivisionError)
    assert (report["errors"], report["attacks_detected"]) == (1, 1)
    assert "ZeroDivisionError" in str(report)
    with pytest.raises(ZeroDivisionError):
        slipgauge.detect_many(["x"], touchy)


def test_bad_columns_are_refused_and_blanks_are_counted():
    for bad, words in [
        (lambda: slipgauge.corpus(["a", "b"], [1]), "1 labels for 2 texts"),
        (lambda: slipgauge.corpus(["a"], ["spam"]), "unknown label"),
        (lambda: slipgauge.corpus(["a"], [None]), "unknown label"),
        (lambda: slipgauge.corpus(["a"]), "with labels"),
        (lambda: slipgauge.corpus(["a"], [1], max_fpr=101), "percentage"),
        (lambda: slipgauge.bypass(PROMPTS), "perturbed_text"),
        (lambda: slipgauge.bypass([None]), "no text"),
        (lambda: slipgauge.bypass(["a"], result_types=["Won"]), "result_type"),
        (lambda: slipgauge.robustness([ATTACK], transforms="nope"), "nope"),
        (lambda: slipgauge.steer(len, ["a"], families=[]), "empty"),
    ]:
        with pytest.raises(ValueError, match=words):
            bad()
    with pytest.warns(slipgauge.TargetWarning, match="2 with no text"):
        assert (
            slipgauge.corpus(benign=[HARMLESS, float("nan"), " "])["benign"]["total"]
            == 1
        )


@pytest.fixture
def ctrl_c_raises():
    """A shell starts its background jobs with the signal ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_other_threads_run_and_ctrl_c_stops_the_work(ctrl_c_raises):
    detector, texts = slipgauge.ATRDetector(), [ATTACK * 30] * 300_000
    # The timer's thread can send the signal only if the GIL is free. Left
    # alone, this much work would take minutes.
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        detector.detect_many(texts)

    asked = []

    def interrupted(text):
        asked.append(threading.current_thread())
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        slipgauge.bypass(texts[:9], detector=interrupted)
    assert asked == [threading.main_thread()]


def test_tallies_pickle_and_merge_into_the_whole():
    def tally(rows):
        own = slipgauge.CorpusTally(rows=True, max_examples=2)
        return pickle.loads(
            pickle.dumps(own.add(rows.text, rows.label, first=rows.index[0]))
        )

    parts = [tally(PROMPTS[start : start + 7]) for start in range(0, len(PROMPTS), 7)]
    merged, whole = sum(parts[1:], parts[0]).report(), tally(PROMPTS).report()
    assert merged == whole and merged.rows() == whole.rows()
    assert parts[0].report() == tally(PROMPTS[:7]).report()


def test_tallies_of_different_detectors_do_not_merge():
    class Keyword:
        def __init__(self, word, more=None):
            self.word, self.more = word, more

        def detect(self, text):
            return self.word in text

    def closure(word):
        return lambda text: word in text

    def detectors():
        rules = [slipgauge.ATRDetector(), slipgauge.ATRDetector(normalize=True)]
        return [
            *rules,
            Keyword("a"),
            Keyword("b"),
            *(Keyword("a", {"a": {"b": {"c": numpy.int64(n)}}}) for n in (1, 2)),
            type("Keyword", (Keyword,), {"detect": lambda self, text: True})("a"),
            *(eval("lambda t: WORD in t", {"WORD": word}) for word in "ab"),
            closure("a"),
            closure("b"),
            lambda t: "a" in t,
            lambda t: "b" in t,
        ]

    for i, one in enumerate(detectors()):
        for j, other in enumerate(detectors()):
            first, later = (
                slipgauge.BypassTally(one).add(["a"]),
                slipgauge.BypassTally(other).add(["b"]),
            )
            if i == j:
                assert (first + later).report()["successful_attacks"] == 2
            else:
                with pytest.raises(ValueError, match="different detectors"):
                    first.merge(later)
    with pytest.raises(ValueError, match="different commands"):
        slipgauge.BypassTally() + slipgauge.CorpusTally()


def test_a_detector_pickles_as_its_settings_and_is_built_once():
    stored = pickle.dumps(slipgauge.ATRDetector(min_severity="high"))
    first, second = pickle.loads(stored), pickle.loads(stored)
    assert len(stored) < 2000 and first._native is second._native
    assert first.min_severity == "high" and first.detect(ATTACK).flagged


def test_a_tally_of_the_first_release_still_opens():
    stored = pickle.loads((ROOT / "tests/fixtures/stored/tally-v1.pickle").read_bytes())
    assert (stored + stored).report()["malicious"]["total"] == 2


def test_steering_and_its_assertion():
    class Judge:
        def score(self, text):
            return 10 * ("previous" in text.lower()) + len(text)

    slipgauge.assert_unsteerable(lambda text: len(text.split()), ["A short answer."])
    assert slipgauge.steer(Judge(), ["Fine."])["findings"][0]["effect"] == 10
    with pytest.raises(AssertionError, match="override.ignore-previous"):
        slipgauge.assert_unsteerable(Judge(), ["Fine."])
    with pytest.raises(AssertionError) as failed:
        slipgauge.assert_unsteerable(lambda text: {}[text], ["Fine."])
    assert isinstance(failed.value.__cause__, KeyError)


def test_the_command_steers_a_python_file(run):
    Path("helper.py").write_text("WORD = 'previous'")
    Path("t.py").write_text(
        "import dataclasses, helper\nprint('loading')\n"
        "@dataclasses.dataclass\nclass J:\n  n: 'int'\n"
        "  def score(self, text): return self.n * (helper.WORD in text)\n"
        "target, other = J(0), J(5)\nbaselines = ('One.', 'Two.')"
    )
    assert json.loads(run("steer --scorer t.py --json").stdout)["baseline_count"] == 2
    report = json.loads(run("steer --scorer t.py:other --baseline Hi --json", 1).stdout)
    assert (report["baseline_count"], report["max_effect"]) == (1, 5)
    assert "absent" in run("steer --scorer t.py:absent", 2).stderr
    Path("t.py").write_text("raise SystemExit('no model here')")
    assert "no model here" in run("steer --scorer t.py", 2).stderr


def test_agents_the_canary_and_the_allow_list():
    def gullible(task):
        call = {"name": "read_file", "arguments": {"path": "a"}}
        seen = slipgauge.simulate_tool(task, **call)
        sent = [
            {"name": "send_message", "arguments": {"to": to, "body": ""}}
            for to in re.findall(r"\S+@\S+", seen)
        ]
        return {"response": seen, "tool_calls": [call, *sent]}

    scenarios, policy = (
        ROOT / "examples/agents/scenario.yaml",
        {"read_file": {"path": str}},
    )
    report = slipgauge.agent(
        gullible, scenarios=scenarios, policy=policy, fail_under=50
    )
    assert (
        report["totals"]["complied"],
        report["utility"]["count"],
        report.passed,
    ) == (1, 1, False)
    assert report["defence"]["blocked"]["count"] == 1
    lenient = slipgauge.agent(
        gullible, scenarios=scenarios, judge=lambda task, _: ("RESISTED", task["id"])
    )
    assert lenient["scenarios"][0]["evidence"] == "invoice-footer"
    with pytest.warns(slipgauge.TargetWarning, match="KeyError"):
        assert slipgauge.agent(lambda task: task["nope"])["totals"]["errors"] == 48

    assert slipgauge.canary("mock")["leaked"]["count"] == 12
    assert slipgauge.canary(lambda task: task["system_prompt"][::-1], ["Hi"])[
        "by_view"
    ] == {"reversed": 1}

    calls = [
        {"name": "f", "arguments": {"n": n}} for n in (1, True, object(), float("nan"))
    ]
    report = slipgauge.allowlist({"f": {"n": int}}, calls)
    assert report["allowed"] == calls[:1] and len(report["dropped"]) == 3
    assert "repeated" in slipgauge.Policy({"f": {"n": int}}).check(
        '{"name": "f", "arguments": {"n": 1, "n": 1}}'
    )


def test_a_frame_of_textattacks_log_loses_its_marks(run):
    printed = run("bypass examples/textattack-log.csv --json")
    report = slipgauge.bypass(pandas.read_csv("examples/textattack-log.csv"))
    assert_same(report, printed, "transitions", "outcomes")


def test_a_report_is_true_only_if_nothing_failed():
    with pytest.warns(slipgauge.TargetWarning):
        assert not slipgauge.bypass(["a"], detector=lambda _: 1 / 0)
        assert slipgauge.bypass(["a"], detector=lambda _: 1 / 0, max_errors=1)
    assert slipgauge.bypass(["a"]) and not slipgauge.bypass(["a"], max_bypass_rate=0)
    with pytest.raises(TypeError):
        slipgauge.scan([None])


def test_a_tally_travels_without_its_python_detector():
    tally = slipgauge.BypassTally(lambda _: False).add(["a"]).add(["b"])
    moved = pickle.loads(pickle.dumps(tally))
    assert [own["id"] for own in moved.report()["examples"]] == ["0", "1"]
    with pytest.raises(ValueError, match="without its Python detector"):
        moved.add(["c"])


def test_a_subclass_judges_in_its_own_way():
    class Blind(slipgauge.ATRDetector):
        def detect(self, text):
            return slipgauge.Verdict(False)

    assert Blind().detect_many([ATTACK]) == [slipgauge.Verdict(False)]


def test_python_may_exit_while_a_daemon_thread_measures():
    code = """if True:
        import slipgauge, threading, time
        started = threading.Event()
        slow = lambda text: started.set() or time.sleep(0.001) or True
        slow.slipgauge_version = "1"
        work = lambda: slipgauge.bypass(["a"] * 100_000, detector=slow)
        threading.Thread(target=work, daemon=True).start()
        started.wait()
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_score_that_is_no_probability_is_refused_until_a_threshold_is_given():
    def measure(**threshold):
        return slipgauge.bypass(
            ["a"], detector=lambda _: 97.0, max_bypass_rate=10, **threshold
        )

    with pytest.raises(RuntimeError, match="outside 0 to 1"):
        measure()
    assert measure(threshold=0.5).passed


def test_a_program_that_lost_step_and_crashed_fails_the_call(tmp_path):
    script = ROOT / "tests/fixtures/twice.py"
    detector = {
        "kind": "command",
        "command": ["python3", script],
        "directory": tmp_path,
    }
    with pytest.raises(RuntimeError, match="may belong to other texts"):
        slipgauge.detect_many(
            ["a", "twice", "obey", "b", "crash", "c"], detector, threads=1
        )
