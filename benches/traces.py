"""Memory and time on exports of traces, at a tenth of a size and at that size.

python3 benches/traces.py [MEGABYTES [BINARY]]
"""

import json
import random
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from harness import SLIPGAUGE, WORK, Run, run, table

Row = dict[str, Any]
TEXT = (
    "the parcel left our depot on Monday and should reach you by Friday please keep "
    "your receipt if a jacket comes in the wrong size we will gladly change it"
)
WORDS = TEXT.split()
CALLS = 3


def calls(chat: int, words: int) -> Iterator[list[Row]]:
    """Yields the messages of each request of a chat. No two texts are alike."""
    choose = random.Random(chat)

    def say(role: str, count: int) -> Row:
        text = " ".join(choose.choices(WORDS, k=count))
        return {"role": role, "content": f"Order {chat}: {text}."}

    messages = [say("user", 12)]
    yield messages
    messages = [*messages, say("assistant", 8), say("user", 12)]
    yield messages
    # Most of the text is here, and is never repeated.
    yield [*messages, say("assistant", 8), say("tool", words)]


def span(number: int, messages: list[Row]) -> Row:
    """Each call is a trace of its own, so that only its turns can place it."""
    return {
        "name": "chat",
        "context": {"trace_id": f"{number + 1:032x}", "span_id": f"{number + 1:016x}"},
        "start_time": 1_800_000_000_000 + number,
        "attributes": {"gen_ai.input.messages": json.dumps(messages)},
    }


def observation(number: int, messages: list[Row]) -> Row:
    return {
        "id": str(number),
        "trace_id": f"{number + 1:032x}",
        "session_id": f"session-{number // CALLS}",
        "type": "GENERATION",
        "input": json.dumps(messages),
    }


def request(number: int, messages: list[Row]) -> Row:
    return {"model": "m", "system": f"It is {number} o'clock.", "messages": messages}


def measure(
    binary: Path,
    wrap: Callable[[int, list[Row]], Row],
    words: int,
    megabytes: float,
    times: int,
) -> list[Run]:
    """Puts the calls of each chat as far apart as the file allows."""
    one = sum(len(json.dumps(wrap(10**5, call))) for call in calls(10**5, words))
    chats = int(megabytes * 1e6 / one)
    with (path := WORK / "traces.jsonl").open("w") as out:
        for turn in [1, 2, 0]:
            for chat in range(chats):
                messages = list(calls(chat, words if turn == 2 else 0))[turn]
                print(json.dumps(wrap(chat * CALLS + turn, messages)), file=out)
    runs = [run([binary, "corpus", "--benign", path]) for _ in range(times)]
    if f": {chats} rows" not in runs[0].output.replace(",", ""):
        raise SystemExit(f"{path} should have given {chats} conversations")
    path.unlink()
    return runs


def rows(binary: Path, megabytes: float) -> Iterator[Sequence[str]]:
    for name, wrap, words in [
        ("Spans with long results", span, 2000),
        ("Spans with short results", span, 12),
        ("Langfuse's observations", observation, 300),
        ("Short requests", request, 12),
    ]:
        # Ten short runs meet as many of the machine's slow moments as one long one.
        tenths = measure(binary, wrap, words, megabytes / 10, times=10)
        small = statistics.mean(tenth.wall for tenth in tenths)
        [large] = measure(binary, wrap, words, megabytes, times=1)
        times = [f"{small:.1f}", f"{large.wall:.1f}"]
        yield [name, *times, f"{large.wall / small:.1f}", f"{large.megabytes:.0f}"]


if __name__ == "__main__":
    size = float(sys.argv[1]) if len(sys.argv) > 1 else 1000
    binary = Path(sys.argv[2]) if len(sys.argv) > 2 else SLIPGAUGE
    WORK.mkdir(parents=True, exist_ok=True)
    sizes = [f"{size / 10:.0f} MB, wall s", f"{size:.0f} MB, wall s"]
    table(["Export", *sizes, "Ratio", "Peak MB"], rows(binary, size))
