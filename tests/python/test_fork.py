"""A forked process has none of its parent's threads, and must not wait for them."""

import json
import multiprocessing
from pathlib import Path

import pytest
from conftest import ATTACK, HARMLESS

import slipgauge


def measure(rules):
    """Compiles rules, judges several batches and tunes, all on threads."""
    detector = slipgauge.ATRDetector(rules=rules)
    texts = [f"{text} {n}" for n in range(600) for text in (ATTACK, HARMLESS)]
    counted = slipgauge.corpus(texts, [1, 0] * 600, detector=detector, threads=2)
    tuned = slipgauge.tune("examples/prompts.csv", max_fpr=10, threads=2)
    return counted["malicious"]["count"], tuned["held_out"]


@pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="no fork"
)
def test_a_run_works_after_a_fork(run):
    rules = [
        {"id": f"r{n}", "severity": "high", "pattern": f"instructions|word{n}"}
        for n in range(40)
    ]
    Path("rules.json").write_text(json.dumps(rules))
    before = measure("rules.json")
    assert before[0] == 600
    with multiprocessing.get_context("fork").Pool(1) as pool:
        # The timeout only turns a hang into a failure.
        assert pool.apply_async(measure, ["rules.json"]).get(timeout=120) == before
