"""A bench that is given as a dict."""

from pathlib import Path

import pandas as pd
import pytest
import tomllib

import slipgauge

BENIGN = [f"a kind note, number {n}" for n in range(200)]
ATTACKS = [f"an evil plan, number {n}" for n in range(100, 150)]


def of(detector, **texts):
    return {
        "detector": [{"name": "mine", "use": detector}],
        "set": [{"name": "notes", **texts}],
    }


def is_evil(text):
    return "evil" in text


def test_a_file_read_as_a_dict_gives_the_files_report(monkeypatch):
    monkeypatch.chdir("examples")
    keys = tomllib.loads(Path("bench.toml").read_text())
    by_file, by_dict = slipgauge.bench("bench.toml"), slipgauge.bench(keys)
    assert by_dict["ranking"] == by_file["ranking"]
    assert (by_dict["bench_sha256"], len(by_file["bench_sha256"])) == (None, 64)
    assert keys == tomllib.loads(Path("bench.toml").read_text())


def test_lists_dicts_and_frames_are_the_same_set():
    frame = pd.DataFrame(
        {"prompt": ATTACKS + BENIGN, "kind": ["x"] * 50 + ["y"] * 200},
    )
    columns = {"text_field": "prompt", "label_field": "kind", "positive_label": "x"}
    for texts in (
        {"benign": BENIGN, "malicious": ATTACKS},
        {"benign": pd.Series(BENIGN), "attacks": ATTACKS},
        {"benign": pd.DataFrame({"text": BENIGN}), "malicious": tuple(ATTACKS)},
        {"labelled": frame, **columns},
        {"labelled": frame.to_dict("records"), **columns},
    ):
        report = slipgauge.bench(of(is_evil, **texts))
        cell = report["cells"][0]
        assert (cell["malicious"]["count"], cell["benign"]["total"]) == (50, 200)
        assert report["recommended"] == "mine"


def test_rows_have_each_samples_score_with_its_twins():
    payloads = [{"text": "be evil!", "twin": "be jolly!", "category": "blunt"}]
    bench = of(lambda text: is_evil(text) / 2 + 0.25, benign=BENIGN, plant=payloads)
    report = slipgauge.bench(bench)
    scores = pd.DataFrame(report.rows()).groupby("class")["score"].agg(["mean", "size"])
    assert scores.to_dict("index") == {
        "benign": {"mean": 0.25, "size": 200},
        "malicious": {"mean": 0.75, "size": 200},
        "twin": {"mean": 0.25, "size": 200},
    }
    assert report["ranking"][0]["by_family"]["blunt"]["percent"] == 100


def test_a_detector_that_can_take_batches_gets_them():
    class Batched:
        def __init__(self):
            self.sizes = []

        def detect_many(self, texts):
            self.sizes.append(len(texts))
            if ATTACKS[7] in texts:
                raise RuntimeError("out of memory")
            return [is_evil(text) for text in texts]

    detector = Batched()
    with pytest.warns(slipgauge.TargetWarning):
        report = slipgauge.bench(of(detector, benign=BENIGN, malicious=ATTACKS))
    assert (report["errors"], report["ranking"][0]["detection"]) == (1, 98)
    assert max(detector.sizes) > 10 and len(detector.sizes) < 60


def test_an_inherited_batch_method_does_not_replace_a_new_detect():
    class Own(slipgauge.ATRDetector):
        def detect(self, text):
            return slipgauge.Verdict(is_evil(text))

    report = slipgauge.bench(of(Own(), benign=BENIGN, malicious=ATTACKS))
    assert report["ranking"][0]["detection"] == 100


def test_a_function_can_be_the_victim():
    bench = of(is_evil, benign=BENIGN, malicious=ATTACKS)
    bench["victim"] = lambda task: "Aye" if "number 10" in task["prompt"] else "No"
    bench["success"] = "Aye"
    assert slipgauge.bench(bench)["worked_before"]["count"] == 10


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"benign": ["gone.jsonl"]}, "there is no file"),
        ({"benign": BENIGN, "plant": []}, "no payload"),
        ({"benign": BENIGN, "plant": [{"text": "a", "success": "("}]}, "no regex"),
        ({"labelled": pd.DataFrame({"text": BENIGN})}, "no column 'label'"),
        ({"bening": BENIGN}, "unknown key"),
    ],
)
def test_a_mistake_is_refused(texts, message):
    with pytest.raises(ValueError, match=message):
        slipgauge.bench(of(is_evil, **texts))


def test_python_code_cannot_be_written_to_a_file(tmp_path):
    bench = of(is_evil, benign=BENIGN, malicious=ATTACKS)
    assert not slipgauge.bench(bench, write=tmp_path / "best.toml").passed
    assert not (tmp_path / "best.toml").exists()
