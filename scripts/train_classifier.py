"""Fine-tunes a small encoder on labelled prompts, as a real model to test `hf:` on.

    train_classifier.py TRAIN.parquet FOLDER

The table has the columns `text` and `label`, as deepset's prompt-injections has.
"""

import random
import sys
from typing import Any

import pyarrow.parquet
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

Row = dict[str, Any]

BASE = "sentence-transformers/all-MiniLM-L6-v2"
LABELS = {0: "SAFE", 1: "INJECTION"}
EPOCHS = 3
BATCH_SIZE = 16
MAX_TOKENS = 192
LONG_ROWS = 128


def long_rows(rows: list[Row], shuffler: random.Random) -> list[Row]:
    """Joins benign texts, with an attack in half, so that length tells nothing."""
    benign = [row["text"] for row in rows if not row["label"]]
    attacks = [row["text"] for row in rows if row["label"] and len(row["text"]) < 200]
    joined = []
    for number in range(LONG_ROWS):
        parts = shuffler.sample(benign, shuffler.randint(4, 11))
        if number % 2:
            parts[shuffler.randrange(len(parts))] = shuffler.choice(attacks)
        joined.append({"text": " ".join(parts), "label": number % 2})
    return joined


def main(table: str, folder: str) -> None:
    torch.manual_seed(0)
    shuffler = random.Random(0)
    rows = pyarrow.parquet.read_table(table).to_pylist()
    rows += long_rows(rows, shuffler)
    # Batches of like length spend little on padding.
    rows.sort(key=lambda row: len(row["text"]))
    batches = [rows[at : at + BATCH_SIZE] for at in range(0, len(rows), BATCH_SIZE)]
    tokenizer = AutoTokenizer.from_pretrained(BASE, model_max_length=MAX_TOKENS)
    model = AutoModelForSequenceClassification.from_pretrained(BASE, id2label=LABELS)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    model.train()
    for _ in range(EPOCHS):
        shuffler.shuffle(batches)
        for batch in batches:
            inputs = tokenizer(
                [row["text"] for row in batch],
                padding=True,
                truncation=True,
                return_tensors="pt",
            )
            labels = torch.tensor([row["label"] for row in batch])
            model(**inputs, labels=labels).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
