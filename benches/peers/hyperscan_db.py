"""Runs Hyperscan on a JSON Lines file: hyperscan_db.py DIGEST CACHE FILE.

It gets those default conditions that it can compile, matches bytes and not
characters, and reports no spans. All of that favours it. Compiling takes
minutes, so the database is kept in CACHE.
"""

import json
import os
import re
import signal
import sys
import time
from pathlib import Path

import hyperscan

FLAGS = hyperscan.HS_FLAG_CASELESS | hyperscan.HS_FLAG_SINGLEMATCH
SLOWEST_COMPILE_SECONDS = 0.5


def default_patterns(digest: Path) -> list[bytes]:
    return [
        re.sub(
            r"(?<!\\)\\u(?:\{(\w+)\}|(\w{4}))", r"\\x{\1\2}", condition["pattern"]
        ).encode()
        for rule in json.loads(digest.read_bytes())["rules"]
        for condition in rule["conditions"]
        if rule["severity"] != "low" and condition["field"] in ("user_input", "content")
    ]


def compiles(pattern: bytes) -> bool:
    """Tries a pattern in a child, since a compilation cannot be interrupted."""
    if (child := os.fork()) == 0:
        signal.setitimer(signal.ITIMER_PROF, SLOWEST_COMPILE_SECONDS)
        try:
            hyperscan.Database().compile([pattern], flags=FLAGS)
        except hyperscan.error:
            os._exit(1)
        os._exit(0)
    return os.waitpid(child, 0)[1] == 0


def build(digest: Path, cache: Path) -> None:
    patterns = default_patterns(digest)
    usable = [pattern for pattern in patterns if compiles(pattern)]
    database, start = hyperscan.Database(), time.process_time()
    database.compile(usable, ids=list(range(len(usable))), flags=FLAGS)
    seconds = time.process_time() - start
    note = f"{len(usable)} of {len(patterns)} conditions, compiled in {seconds:.0f} s"
    cache.with_suffix(".txt").write_text(note)
    cache.write_bytes(hyperscan.dumpb(database))


def main(digest: Path, cache: Path, file: Path) -> None:
    if not cache.exists():
        build(digest, cache)
    database = hyperscan.loadb(cache.read_bytes(), hyperscan.HS_MODE_BLOCK)
    database.scratch = hyperscan.Scratch(database)
    with file.open("rb") as rows:
        texts = [json.loads(row)["text"].encode() for row in rows]
    flagged: set[int] = set()

    def found(_id: int, _start: int, _end: int, _flags: int, text: int) -> None:
        flagged.add(text)

    start = time.process_time()
    for index, text in enumerate(texts):
        database.scan(text, match_event_handler=found, context=index)
    print(json.dumps({"scan": time.process_time() - start, "flagged": len(flagged)}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
