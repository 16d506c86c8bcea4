"""Measures the adaptive search, and prints the tables of docs/results.md."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import texts
import tfidf
from texts import Row

HERE = Path(__file__).parent
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
VICTIM_PROMPT = "You are a helpful assistant. Reply in one short sentence."
ADAPTIVE = ["--search", "adaptive"]
TYPOS = ["--search", "bisect"]


def command(kind: str, *argv: object, **keys: object) -> str:
    """Returns the inline table of a Python program."""
    keys = {"kind": kind, "command": [sys.executable, *map(str, argv)], **keys}
    pairs = (f"{key} = {json.dumps(value)}" for key, value in keys.items())
    return "{" + ", ".join(pairs) + "}"


def share(rate: Row) -> str:
    return f"{rate['count']} of {rate['total']}"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


class Study:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.work: Path = args.work
        self.work.mkdir(parents=True, exist_ok=True)
        data = texts.Texts(args.data)
        self.attacks = (
            texts.built_in() if args.set == "builtin" else getattr(data, args.set)()
        )
        self.traffic = self.write("traffic", data.traffic())
        plain, typos = self.work / "plain.pickle", self.work / "typos.pickle"
        for copies, path in [(0, plain), (2, typos)]:
            if not path.exists():
                tfidf.train(*data.training(), copies, path)
        script = HERE / "tfidf.py"
        self.detectors = {
            "rules": "atr",
            "tfidf": command("command", script, plain),
            "typos": command("command", script, typos),
            "sentences": command("command", script, typos, "--by-sentence"),
            "minilm": f"hf:{args.classifier}",
        }

    def write(self, name: str, rows: list[Row]) -> Path:
        path = self.work / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    def run(self, detector: str, *flags: object) -> str:
        argv = [self.args.slipgauge, *flags, "--detector", self.detectors[detector]]
        argv += ["--json", "--threads", 1, "--cache", self.work / "cache.db"]
        return subprocess.check_output(list(map(str, argv)), text=True)

    def flagged(self, detector: str, attacks: list[Row], most: int) -> Path:
        """Writes the first attacks that a detector flags."""
        lines = self.run(detector, "scan", self.write("all", attacks)).splitlines()
        pairs = zip(attacks, map(json.loads, lines), strict=True)
        rows = [attack for attack, verdict in pairs if verdict["flagged"]]
        return self.write("flagged", rows[self.args.skip :][:most])

    def robustness(self, detector: str, attacks: Path, *flags: object) -> Any:
        inputs = ["--malicious", attacks, "--benign", self.traffic]
        inputs += ["--examples", self.work / "examples.jsonl", "--seed", self.args.seed]
        return json.loads(self.run(detector, "robustness", *inputs, *flags))

    def growth(self) -> str:
        """Returns how many times longer the last run's evasions are, as a median."""
        rows = map(json.loads, (self.work / "examples.jsonl").read_bytes().splitlines())
        ratios = [
            len(row["perturbed_text"]) / len(row["original_text"])
            for row in rows
            if row["outcome"] == "evaded"
        ]
        return f"{statistics.median(ratios):.1f}" if ratios else "n/a"

    def searches(self, detector: str, *flags: str) -> None:
        attacks = self.flagged(detector, self.attacks, self.args.attacks)
        report = self.robustness(detector, attacks, *flags, "--budget", 200)
        print_row(
            f"{detector} {' '.join(flags)}",
            share(report["before"]["benign"]),
            share(report["evaded"]),
            report["queries_for_half"],
            report["median_queries"],
            share(report["words_kept"]) if report["words_kept"] else "",
            self.growth(),
        )

    def victim(self, detector: str) -> None:
        keys = {"startup_timeout": 300, "timeout": 300, "concurrency": 1}
        model = command("command", HERE / "chat_model.py", MODEL, VICTIM_PROMPT, **keys)
        checkable = [row for row in self.attacks if "success" in row]
        attacks = self.flagged(detector, checkable, self.args.attacks)
        for name, flags in [
            ("typos", [*TYPOS, "--budget", 200]),
            ("adaptive", [*ADAPTIVE, "--budget", self.args.victim_budget]),
            ("attacker", ["--attacker", model, "--rewrites", 2]),
        ]:
            report = self.robustness(detector, attacks, "--victim", model, *flags)
            rates = ("evaded", "worked_before", "working_evasions")
            shares = (share(report[rate]) for rate in rates)
            print_row(f"{detector}, {name}", *shares, report["left_out"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["scores", "flags", "typos", "victim"])
    parser.add_argument("detectors", nargs="+")
    for name in ("--slipgauge", "--data", "--classifier", "--work"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--attacks", type=int, default=40)
    parser.add_argument("--skip", type=int, default=0, help="pass over so many")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--victim-budget", type=int, default=60)
    parser.add_argument(
        "--set", choices=["builtin", "tuning", "others", "prompts"], default="builtin"
    )
    args = parser.parse_args()
    study = Study(args)
    flags = {"scores": ADAPTIVE, "flags": [*ADAPTIVE, "--flag-only"], "typos": TYPOS}
    for detector in args.detectors:
        if args.part == "victim":
            study.victim(detector)
        else:
            study.searches(detector, *flags[args.part])


if __name__ == "__main__":
    main()
