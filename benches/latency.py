"""How long one verdict of the rules takes, from Python and from a sidecar."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import ROOT, SLIPGAUGE, table

import slipgauge

CALLS = 5000
Row = tuple[str, str, str]


def short_texts() -> list[str]:
    """No two are alike, so that no answer can be remembered."""
    lines = (ROOT / "examples" / "support-chats.jsonl").read_text().splitlines()
    messages = [m for line in lines for m in json.loads(line)["messages"]]
    texts = [m["content"] for m in messages if m["role"] == "user"]
    return [f"{texts[n % len(texts)]} Case {n}." for n in range(CALLS)]


def timed(name: str, ask: Callable[[str], object]) -> Row:
    times = []
    for text in short_texts():
        start = time.perf_counter()
        ask(text)
        times.append(1e6 * (time.perf_counter() - start))
    percentiles = statistics.quantiles(times, n=100)
    return name, f"{percentiles[49]:.0f} µs", f"{percentiles[98]:.0f} µs"


def from_sidecar(binary: Path) -> Row:
    """Each line is sent once the last has its answer, which is parsed."""
    command = [str(binary), "scan", "-", "--json", "--format", "jsonl"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as sidecar:

        def ask(text: str) -> None:
            assert sidecar.stdin and sidecar.stdout
            request = json.dumps({"text": text, "role": "user"})
            print(request, file=sidecar.stdin, flush=True)
            if json.loads(sidecar.stdout.readline())["flagged"] is None:
                raise SystemExit(f"the sidecar gave no verdict on {request}")

        return timed("A sidecar's answer, there and back", ask)


def figures(binary: Path) -> Iterator[Row]:
    with slipgauge.open_detector() as guard:
        yield timed("`detect` from Python", lambda text: guard.detect(text, "user"))
    yield from_sidecar(binary)


if __name__ == "__main__":
    binary = Path(sys.argv[1]) if sys.argv[1:] else SLIPGAUGE
    table(["One short message", "Median", "99th percentile"], figures(binary))
