"""What a bench costs, against the runs of `corpus` that it stands for."""

import json
import random
from itertools import product

from harness import SLIPGAUGE, WORK, Command, run, table, write_texts
from workloads import attack_prompts, short_prompts

SETS = 20
TEXTS = 1000
ECHO = """import sys
for line in sys.stdin:
    print('{"score": %f}' % (line.count(sys.argv[1]) / len(line)), flush=True)
"""


def detectors() -> dict[str, str]:
    (WORK / "echo.py").write_text(ECHO)
    severities = ("informational", "low", "medium", "high", "critical")
    rules = {f"rules, {s}": f"{{kind='atr', min_severity='{s}'}}" for s in severities}
    return rules | {f"letter {c}": f"cmd:python3 {WORK}/echo.py {c}" for c in "aeiou"}


def ranking(texts: int = 100_000, scorers: int = 10) -> None:
    """Recorded scores cost nothing to ask for, so the rest is the ranking."""
    chance = random.Random(0)
    with (rows := WORK / "scored.jsonl").open("w") as out:
        for number in range(texts):
            label = number % 2
            scores = {f"s{n}": chance.gauss(2 * label) for n in range(scorers)}
            row = {"text": f"text {number:06}", "label": label, **scores}
            out.write(json.dumps(row) + "\n")
    specs = [
        f"{{kind='recorded', paths=['{rows}'], score_field='s{n}', threshold=2}}"
        for n in range(scorers)
    ]
    with (file := WORK / "ranking.toml").open("w") as out:
        for number, spec in enumerate(specs):
            out.write(f"[[detector]]\nname = 's{number}'\nuse = {json.dumps(spec)}\n")
        out.write(f"[[set]]\nname = 'all'\nlabelled = '{rows}'\n")
    apart = sum(run([SLIPGAUGE, "corpus", rows, "--detector", s]).cpu for s in specs)
    whole = run([SLIPGAUGE, "bench", file]).cpu
    figures = [f"{apart:.1f}", f"{whole:.1f}", f"{whole - apart:.1f}"]
    table([f"{scorers} runs of `corpus`, CPU s", "`bench`", "Added"], [figures])


def matrix() -> None:
    benign, malicious = short_prompts(SETS * TEXTS), attack_prompts(SETS * TEXTS)
    sets = [
        (
            write_texts(f"benign-{number}", benign[number::SETS])[0],
            write_texts(f"malicious-{number}", malicious[number::SETS])[0],
        )
        for number in range(SETS)
    ]
    with (file := WORK / "matrix.toml").open("w") as out:
        for name, spec in detectors().items():
            out.write(f"[[detector]]\nname = '{name}'\nuse = {json.dumps(spec)}\n")
        for number, (good, bad) in enumerate(sets):
            out.write(f"[[set]]\nname = 'set number {number}'\n")
            out.write(f"benign = ['{good}']\nmalicious = ['{bad}']\n")

    corpus: Command = [SLIPGAUGE, "corpus", "--json"]
    apart = sum(
        run([*corpus, "--detector", spec, "--benign", good, "--malicious", bad]).wall
        for spec, (good, bad) in product(detectors().values(), sets)
    )
    whole = run([SLIPGAUGE, "bench", file, "--out", WORK / "matrix.html"]).wall
    figures = [f"{apart:.1f}", f"{whole:.1f}", f"{whole / apart:.2f}"]
    table(["200 runs of `corpus`, s", "`bench`, s", "Ratio"], [figures])


if __name__ == "__main__":
    matrix()
    ranking()
