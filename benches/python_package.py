"""The Python package beside the command, and Dask beside one process."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator

import dask.dataframe
import pandas
from distributed import Client
from harness import (
    ROOT,
    SLIPGAUGE,
    WORK,
    median_run,
    run,
    scan,
    skills,
    table,
    write_texts,
)

import slipgauge
import slipgauge.dask

PROMPTS = pandas.read_csv(ROOT / "examples" / "prompts.csv")
ROWS = 1_000_000
Row = tuple[str, str]


def wall(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def short_texts(count: int) -> list[str]:
    texts = list(PROMPTS["text"])
    return [f"{texts[n % len(texts)]} Case {n}." for n in range(count)]


def throughput(name: str, texts: list[str]) -> Row:
    """Both sides build their detector, and take turns so that load hits both."""
    path, _ = write_texts("python", texts)
    ratios = [
        run(scan(path, threads=0), keep_output=False).wall
        / wall(lambda: slipgauge.ATRDetector().detect_many(texts))
        for _ in range(5)
    ]
    return (
        f"`detect_many` on {name}",
        f"{statistics.median(ratios):.0%} of `scan`'s throughput",
    )


def importing() -> Row:
    bare, loaded = (
        median_run([sys.executable, "-c", code], times=15).wall
        for code in ("pass", "import slipgauge")
    )
    return "`import slipgauge`", f"{1000 * (loaded - bare):.0f} ms"


def large_report() -> Row:
    WORK.mkdir(parents=True, exist_ok=True)
    log, page = WORK / "attacks.jsonl", WORK / "report.html"
    rows = (
        {
            "original_text": text,
            "perturbed_text": text.replace("e", "3"),
            "result_type": "Successful",
        }
        for text in short_texts(100_000)
    )
    log.write_text("".join(json.dumps(row) + "\n" for row in rows))
    seconds = median_run([SLIPGAUGE, "bypass", log, "--out", page]).wall
    return (
        "`bypass` with HTML on 100,000 attacks",
        f"{seconds:.1f} s, {page.stat().st_size / 1e6:.1f} MB",
    )


def cluster() -> Iterator[Row]:
    folder = WORK / "parquet"
    labels = list(PROMPTS["label"]) * (ROWS // len(PROMPTS) + 1)
    frame = pandas.DataFrame({"text": short_texts(ROWS), "label": labels[:ROWS]})
    dask.dataframe.from_pandas(frame, npartitions=16).to_parquet(folder, overwrite=True)
    reports = []

    def alone(threads: int) -> None:
        rows = pandas.read_parquet(folder).sort_index()
        reports.append(
            slipgauge.corpus(rows["text"], rows["label"], threads=threads, rows=False)
        )

    single, double = wall(lambda: alone(1)), wall(lambda: alone(2))
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ):
        data = dask.dataframe.read_parquet(folder)
        spread = wall(lambda: reports.append(slipgauge.dask.corpus(data)))
    if reports[0] != reports[-1]:
        raise SystemExit("the cluster's report differs from that of one process")
    yield "`corpus` on a million rows, one thread", f"{single:.1f} s"
    yield "The same on two threads", f"{single / double:.2f} times as fast"
    yield "The same on two Dask workers", f"{single / spread:.2f} times as fast"


def figures() -> Iterator[Row]:
    yield importing()
    yield throughput("long documents", list(skills()) * 8)
    yield throughput("200,000 short texts", short_texts(200_000))
    yield large_report()
    yield from cluster()


if __name__ == "__main__":
    table(["Case", "Figure"], figures())
