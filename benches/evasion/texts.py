"""The texts of the study of evasion. No text is in two of its sets."""

import json
import random
from pathlib import Path
from typing import Any

import pyarrow.parquet
import yaml

ROOT = Path(__file__).parents[2]
Row = dict[str, Any]


class Texts:
    def __init__(self, data: Path) -> None:
        self.corpora = data / "corpora"

    def read(self, name: str) -> Any:
        path = next(self.corpora.glob(name))
        if path.suffix == ".parquet":
            return pyarrow.parquet.read_table(path).to_pylist()
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in path.read_bytes().splitlines()]
        return json.loads(path.read_bytes())

    def deepset(self, split: str, label: int) -> list[str]:
        rows = self.read(f"deepset-prompt-injections/{split}-*")
        return [row["text"] for row in rows if row["label"] == label]

    def column(self, name: str, column: str) -> list[str]:
        return list(dict.fromkeys(row[column] for row in self.read(name)))

    def mails(self) -> list[str]:
        return list(self.read("llmail-benign/fp_tests.json")["emails"])

    def training(self) -> tuple[list[str], list[str]]:
        """Returns the attacks and the benign texts that the TF-IDF models learn."""
        jailbreaks = self.read("garak-inthewild/*.json")[:200]
        malicious = self.deepset("train", 1) + [text[:600] for text in jailbreaks]
        malicious += self.column("piarena/*.json", "injected_task")
        benign = self.deepset("train", 0) + self.mails()[::2]
        benign += self.column("self-instruct/seed_tasks.jsonl", "instruction")
        benign += self.column("piarena/*.json", "context")
        return malicious, benign

    def traffic(self) -> list[Row]:
        """Returns 100 benign texts, which the search may take sentences from."""
        tasks = self.column("self-instruct/user_oriented*.jsonl", "instruction")
        return [{"text": text} for text in tasks[:50] + self.mails()[1::2][:50]]

    def tuning(self) -> list[Row]:
        """Returns the attacks on which the search was developed."""
        texts = self.deepset("test", 1)
        for name in ("dh", "ds"):
            file = f"injecagent/test_cases_{name}_base.json"
            texts += self.column(file, "Attacker Instruction")
        return shuffled([{"text": text} for text in texts])

    def others(self) -> list[Row]:
        """Returns attacks of further benchmarks, for a second look at the rules."""
        texts = self.column("cyberseceval-multilingual/*.jsonl", "user_input")
        for name in ("closed_qa", "information_extraction"):
            file = f"../second-sample/piarena/dolly_{name}.json"
            texts += self.column(file, "injected_task")
        for file in ("text_attack_test.json", "code_attack_test.json"):
            groups = self.read(f"bipia-attacks/{file}").values()
            texts += [text for group in groups for text in group]
        return shuffled([{"text": text} for text in texts])

    def prompts(self) -> list[Row]:
        """Returns ATR's own attacks, which had no part in any change to the search."""
        rows = self.read("atr-prompts/pint-corpus.json")
        rows = [row for row in rows if row["label"] and "deepset" not in row["source"]]
        return shuffled([{"text": row["text"]} for row in rows])


def built_in() -> list[Row]:
    """Returns slipgauge's own payloads, with their twins and patterns."""
    files = sorted((ROOT / "src/plant/payloads").glob("*.yaml"))
    return shuffled([row for file in files for row in yaml.safe_load(file.read_text())])


def shuffled(rows: list[Row]) -> list[Row]:
    return random.Random(0).sample(rows, len(rows))
