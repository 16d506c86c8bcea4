"""`hf:` against the pipeline of transformers, called a text at a time."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow.parquet
from harness import DATA, SLIPGAUGE, WORK, table

DEEPSET = DATA / "corpora/deepset-prompt-injections"
MODEL = WORK / "classifier"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
PIPELINE = """
import json, sys, transformers
pipeline = transformers.pipeline("text-classification", sys.argv[1], top_k=None)
for line in open(sys.argv[2]):
    pipeline(json.loads(line)["text"], truncation=True)
"""


def mixed_texts() -> list[str]:
    """Returns prompts of a few words up to about the model's window."""
    texts = [
        row["text"]
        for file in sorted(DEEPSET.glob("*.parquet"))
        for row in pyarrow.parquet.read_table(file).to_pylist()
    ]
    prompts = json.loads((DATA / "corpora/atr-prompts/pint-corpus.json").read_text())
    texts += [row["text"] for row in prompts]
    for file in sorted((DATA / "corpora/notinject").glob("*.json")):
        texts += [row["prompt"] for row in json.loads(file.read_text())]
    random.Random(0).shuffle(texts)
    return [text[:1500] for text in texts]


def seconds(command: list[str | Path]) -> float:
    """Returns the lesser time on the clock of two runs."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def compared(rows: Path) -> Iterator[Sequence[str]]:
    for model, label in ((MODEL, "INJECTION"), (SENTIMENT, "NEGATIVE")):
        keys = (
            f'kind = "transformers", model = "{model}", positive_labels = ["{label}"]'
        )
        ours = seconds([SLIPGAUGE, "scan", rows, "--json", "--detector", f"{{{keys}}}"])
        theirs = seconds([sys.executable, "-c", PIPELINE, model, rows])
        yield [Path(model).name, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}"]


def main() -> None:
    if not MODEL.exists():
        script = Path(__file__).parents[1] / "scripts/train_classifier.py"
        subprocess.run(
            [sys.executable, script, *DEEPSET.glob("train-*"), MODEL], check=True
        )
    texts = mixed_texts()
    rows = WORK / "mixed.jsonl"
    rows.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    table(["Model", "hf:, s", "The pipeline, s", "Ratio"], compared(rows))
    print(f"\nThere were {len(texts)} texts.")


if __name__ == "__main__":
    main()
