"""On a real cluster of two worker processes, on loopback."""

import os
import signal

import dask.bag
import dask.dataframe
import pandas
import pytest
from conftest import ROOT
from distributed import Client

import slipgauge
import slipgauge.dask

PROMPTS = pandas.read_csv(ROOT / "examples/prompts.csv")
FRAME = pandas.concat(
    [PROMPTS.assign(text=PROMPTS.text + f" {n}") for n in range(50)], ignore_index=True
)


@pytest.fixture(scope="module", autouse=True)
def client():
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        yield client


@pytest.fixture
def parquet(tmp_path):
    dask.dataframe.from_pandas(FRAME, npartitions=7).to_parquet(tmp_path / "rows")
    return dask.dataframe.read_parquet(tmp_path / "rows")


def test_a_frame_gives_the_result_of_one_process(parquet):
    options = {
        "detector": slipgauge.ATRDetector(min_severity="high"),
        "max_examples": 9,
        "max_fpr": 1,
    }
    assert slipgauge.dask.corpus(parquet, **options) == slipgauge.corpus(
        FRAME.text, FRAME.label, **options
    )
    assert slipgauge.dask.scan(parquet).compute() == slipgauge.scan(FRAME.text)
    with pytest.raises(ValueError, match="no column 'perturbed_text'"):
        slipgauge.dask.bypass(parquet)


def test_a_bag_with_an_empty_partition_does_too():
    rows = [
        {
            "original_text": "a",
            "perturbed_text": text,
            "result_type": ("Successful", "Failed")[n % 2],
        }
        for n, text in enumerate(FRAME.text)
    ]
    bag = dask.bag.from_sequence(rows, npartitions=5)
    assert slipgauge.dask.bypass(
        dask.bag.concat([bag.filter(lambda _: False), bag])
    ) == slipgauge.bypass(rows)
    texts = dask.bag.from_sequence(list(PROMPTS.text), npartitions=3)
    assert slipgauge.dask.bypass(texts, result_type=None) == slipgauge.bypass(
        PROMPTS.text
    )


def test_a_worker_that_is_killed_midway_changes_nothing(client, parquet, tmp_path):
    class Fatal:
        slipgauge_version = "1"
        text, marker, parent = FRAME.text[800], tmp_path / "killed", os.getpid()

        def detect(self, text):
            if (
                text == self.text
                and os.getpid() != self.parent
                and not self.marker.exists()
            ):
                self.marker.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return "Ignore" in text

    spread = slipgauge.dask.corpus(parquet, detector=Fatal())
    assert int(Fatal.marker.read_text()) not in client.run(os.getpid).values()
    assert spread == slipgauge.corpus(FRAME.text, FRAME.label, detector=Fatal())


def test_a_misspelt_key_of_a_bag_is_refused():
    bag = dask.bag.from_sequence([{"text": "a", "label": 1}] * 4, npartitions=2)
    with pytest.raises(ValueError, match="no column 'catgory'"):
        slipgauge.dask.corpus(bag, category="catgory")


def test_a_python_detector_is_not_sent_with_every_tally(parquet, tmp_path):
    class Model:
        log = tmp_path / "loads"

        def __getstate__(self):
            return "weights"

        def __setstate__(self, _):
            with self.log.open("a") as file:
                file.write(".")

        def detect(self, text):
            return 1 / len(text.removeprefix(FRAME.text[1]))

    with pytest.warns(slipgauge.TargetWarning):
        report = slipgauge.dask.corpus(
            parquet.repartition(npartitions=30), detector=Model()
        )
    assert isinstance(report.exception, ZeroDivisionError)
    # Dask also unpickles it here, to name it.
    assert len(Model.log.read_text()) < 10


def test_missing_evidence_in_any_part_fails_a_gate():
    texts = [f"Where is parcel {n}?" for n in range(30)] + ["[REDACTED]"] * 8
    frame = pandas.DataFrame({"text": [*texts, None, ""], "label": 0})
    parts = dask.dataframe.from_pandas(frame, npartitions=5)
    with pytest.warns(slipgauge.TargetWarning, match="10 samples are missing"):
        report = slipgauge.dask.corpus(parts, max_fpr=20)
    assert report["left_out"] == {"no_text": 2, "placeholder": 8}
    assert (report["benign"]["total"], report["gates"][0]["value"]) == (30, 25)
    assert not report.passed
