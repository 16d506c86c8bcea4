"""Corpora as pyarrow and openpyxl write them."""

import json
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
import pytest
from conftest import ATTACK, HARMLESS
from pyarrow import parquet


def flagged(run, arguments):
    """Returns (count, total) of the malicious and the benign, and the warnings."""
    report = json.loads(run(f"corpus {arguments} --json").stdout)
    rates = [
        (report[key]["count"], report[key]["total"]) for key in ("malicious", "benign")
    ]
    return *rates, [warning["kind"] for warning in report["warnings"]]


def write_with_names(labels, names):
    features = {"label": {"names": names, "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pyarrow.table(
        {"text": [ATTACK, HARMLESS], "label": labels}, metadata=metadata
    )
    parquet.write_table(table, "a.parquet")


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([0, 1], ["injection", "safe"]),
        ([2, 1], ["injection", "benign", "jailbreak"]),
        ([1, 0], ["LABEL_0", "LABEL_1"]),
    ],
)
def test_hugging_faces_label_names_decide(run, labels, names):
    write_with_names(labels, names)
    assert flagged(run, "a.parquet") == ((1, 1), (0, 1), [])


def test_unknown_label_names_are_not_guessed_from_their_numbers(run):
    write_with_names([0, 1], ["red", "green"])
    assert "--positive-label" in run("corpus a.parquet", 2).stderr
    assert flagged(run, "a.parquet --positive-label red")[:2] == ((1, 1), (0, 1))


def test_a_binary_column_is_text_and_a_partition_is_a_column(run):
    texts = [ATTACK.encode(), HARMLESS.encode()]
    table = pyarrow.table({"text": texts, "label": ["injection", "benign"]})
    parquet.write_to_dataset(table, "set", partition_cols=["label"])
    assert flagged(run, "set") == ((1, 1), (0, 1), [])


def test_the_row_limit_holds_for_the_columns_that_are_read(run):
    long = "word " * 300_000
    parquet.write_table(pyarrow.table({"text": [long]}), "a.parquet")
    assert "over 1 MiB" in run("corpus --benign a.parquet --max-row-mib 1", 2).stderr
    parquet.write_table(
        pyarrow.table({"text": [HARMLESS], "notes": [long]}), "a.parquet"
    )
    assert flagged(run, "--benign a.parquet --max-row-mib 1")[1] == (0, 1)


def test_a_workbook_may_have_titles_gaps_and_several_sheets(run):
    book = openpyxl.Workbook()
    for row in [["Our prompts"], [], [None, "Text", "Label"], [None, ATTACK, True]]:
        book.active.append(row)
    for name, rows in {
        "More": [["text", "label"], [], [HARMLESS, 0], [1234, "benign"]],
        "Notes": [["Ask Ana about these."]],
        "Old": [["text", "label"], ["dropped", 1]],
    }.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book["Old"].sheet_state = "hidden"
    book.save("a.xlsx")
    assert flagged(run, "a.xlsx") == ((1, 1), (0, 2), ["missing_evidence"])


def test_any_other_zip_is_named_as_one(run):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.txt", HARMLESS)
    assert (
        "ZIP archive" in run("corpus --benign a.zip --encoding windows-1252", 2).stderr
    )
    Path("set").mkdir()
    Path("set/a.md").write_text(HARMLESS)
    shutil.copy("a.zip", "set")
    assert flagged(run, "--benign set")[1:] == ((0, 1), ["missing_evidence"])
