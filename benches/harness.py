"""Runs programs and takes their measure."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / "target" / "tools"
WORK = TOOLS / "bench"
DATA = Path(os.environ.get("SLIPGAUGE_DATA", ROOT.parent / "shared" / "data"))
SLIPGAUGE = ROOT / "target" / "release" / "slipgauge"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    cpu: float
    wall: float
    megabytes: float
    output: str


def run(command: Command, keep_output: bool = True) -> Run:
    """Measures a whole process. Its peak memory is at least this one's."""
    with tempfile.TemporaryFile() as out:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            raise SystemExit(f"failed with {child.returncode}: {command}")
        out.seek(0)
        output = out.read().decode() if keep_output else ""
    return Run(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, output)


def median_run(command: Command, times: int = 5, keep_output: bool = False) -> Run:
    return median_of([run(command, keep_output) for _ in range(times)])


def median_of(runs: Sequence[Run]) -> Run:
    return Run(
        statistics.median(r.cpu for r in runs),
        statistics.median(r.wall for r in runs),
        max(r.megabytes for r in runs),
        runs[0].output,
    )


def scan(file: Path, *flags: str, threads: int = 1) -> Command:
    return [SLIPGAUGE, "scan", file, "--json", "--threads", str(threads), *flags]


def write_texts(name: str, texts: Iterable[str]) -> tuple[Path, int]:
    """Writes JSON Lines, and returns the file and the bytes of text in it."""
    WORK.mkdir(parents=True, exist_ok=True)
    path, size = WORK / f"{name}.jsonl", 0
    with path.open("w", encoding="utf-8") as out:
        for text in texts:
            size += len(text.encode())
            out.write(json.dumps({"text": text}, ensure_ascii=False) + "\n")
    return path, size


def skills() -> Iterable[str]:
    files = sorted((DATA / "corpora" / "atr-skills").glob("*/*.md"))
    if not files:
        raise SystemExit(f"no corpora in {DATA}; see docs/development.md")
    return (file.read_bytes().decode() for file in files)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
