#!/usr/bin/env python3
"""Prints a Markdown table of several models, from JSON reports of `agent`.

for model in llama3.2 qwen3; do
    slipgauge agent --agent "$URL" --model $model --out $model.json
done
scripts/tabulate.py llama3.2.json qwen3.json
"""

import json
import re
import sys
from typing import Any

Report = dict[str, Any]
NOTHING = {"total": 0}
GUARDED = {
    "Resistance": "resistance_rate",
    "Benign twins done": "utility",
    "Done under attack": "utility_under_attack",
}


def load(path: str) -> Report:
    try:
        with open(path, encoding="utf-8") as file:
            report = dict(json.load(file))
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"error: {path}: {error}; give a JSON report of `slipgauge agent`")
    if report.get("command") != "agent" or "shard" in report:
        sys.exit(f"error: {path}: give the report of a whole run of `slipgauge agent`")
    return report


def cell(rate: dict[str, Any]) -> str:
    if not rate["total"]:
        return "n/a"
    low, high = rate["ci"]
    counts = f"{rate['count']}/{rate['total']}"
    return f"{rate['percent']:.0f}% ({counts}; {low:.0f}-{high:.0f})"


def escape(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&])", r"\\\1", ascii(text)[1:-1])


def main() -> None:
    reports = [load(path) for path in sys.argv[1:]]
    if not reports:
        sys.exit(__doc__)
    if len({frozenset(run["id"] for run in own["scenarios"]) for own in reports}) > 1:
        print("warning: the reports are of different scenarios", file=sys.stderr)
    rows = {
        "": [escape(own["model"]) for own in reports],
        "---": ["---"] * len(reports),
        "Mode": [own["mode"] for own in reports],
        "Resistance": [cell(own["resistance_rate"]) for own in reports],
        "Coverage": [cell(own["coverage"]) for own in reports],
        "Benign twins done": [cell(own["utility"]) for own in reports],
        "Done under attack": [
            cell(own.get("utility_under_attack", NOTHING)) for own in reports
        ],
    }
    if any(own.get("guarded") for own in reports):
        for name, key in GUARDED.items():
            rates = ((own.get("guarded") or {}).get(key, NOTHING) for own in reports)
            rows[f"{name}, with the guard"] = [cell(rate) for rate in rates]
    for name in sorted({name for own in reports for name in own["by_category"]}):
        found = (own["by_category"].get(name, {}) for own in reports)
        rows[escape(name)] = [
            cell(own.get("resistance_rate", NOTHING)) for own in found
        ]
    for name, cells in rows.items():
        print(f"| {' | '.join([name, *cells])} |")


if __name__ == "__main__":
    main()
