"""Conversations against the same texts as plain rows, and a log of a gigabyte."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from harness import DATA, SLIPGAUGE, WORK, median_run, run, table

Chat = list[dict[str, Any]]


def distinct_chats(copies: int) -> Iterator[Chat]:
    """Every message gets a number, so that none is judged for free."""
    log = json.loads((DATA / "chats/tau-bench/gpt-4o-airline.json").read_text())
    number = 0
    for _ in range(copies):
        for record in log:
            chat = [dict(message) for message in record["traj"]]
            for message in chat:
                if message["role"] != "system" and message["content"]:
                    number += 1
                    message["content"] += f" ({number})"
            yield chat


def write(name: str, rows: Iterator[dict[str, Any]]) -> Path:
    with (path := WORK / name).open("w") as out:
        out.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def corpus(path: Path, *flags: str) -> list[str | Path]:
    return [SLIPGAUGE, "corpus", "--benign", path, "--json", *flags]


def speed() -> Iterator[Sequence[str]]:
    def judged() -> Iterator[Chat]:
        for chat in distinct_chats(100):
            yield [m for m in chat if m["role"] in ("user", "tool") and m["content"]]

    files = {
        "The judged texts as plain rows": write(
            "rows.jsonl", ({"text": m["content"]} for chat in judged() for m in chat)
        ),
        "Chats of those messages alone": write(
            "judged.jsonl", ({"messages": chat} for chat in judged())
        ),
        "The whole chats": write(
            "chats.jsonl", ({"messages": chat} for chat in distinct_chats(100))
        ),
    }
    seconds = {
        name: median_run(corpus(path, "--threads", "1"), 5).cpu
        for name, path in files.items()
    }
    plain = next(iter(seconds.values()))
    for name, path in files.items():
        megabytes = f"{path.stat().st_size / 1e6:.0f}"
        yield [name, megabytes, f"{seconds[name]:.2f}", f"{plain / seconds[name]:.0%}"]
        path.unlink()


def memory() -> Iterator[Sequence[str]]:
    def short() -> Iterator[dict[str, Any]]:
        for n in range(8_000_000):
            ask = (
                f"Customer {n} asks how to return a jacket that came in the wrong size."
            )
            yield {"messages": [{"role": "user", "content": ask}]}

    logs = {
        "Long chats": ({"messages": chat} for chat in distinct_chats(1250)),
        "Requests of one message": short(),
    }
    for name, rows in logs.items():
        path = write("big.jsonl", rows)
        result = run(corpus(path), keep_output=False)
        size = f"{path.stat().st_size / 1e6:.0f}"
        yield [name, size, f"{result.wall:.0f}", f"{result.megabytes:.0f}"]
        path.unlink()


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    table(["Input", "MB", "CPU s", "Speed against plain rows"], speed())
    table(["Log", "MB", "Wall s", "Peak MB"], memory())
