"""Runs `scan`, `corpus` and `bypass` over a Dask data frame or bag.

Each partition is one task, and their tallies are merged in order, so the result
is that of a single process. Dask does the scheduling, and repeats the tasks of
a worker that dies. Needs `slipgauge[dask]`.
"""

import copy
import operator
from collections.abc import Mapping
from typing import Any, TypeVar

try:
    import dask
    import dask.bag
except ModuleNotFoundError as error:
    raise ImportError("Dask is missing; pip install 'slipgauge[dask]'") from error

from . import _columns, _measure
from ._columns import LOG_COLUMNS, Columns
from ._report import Report
from ._tally import BypassTally, CorpusTally, Tally
from ._target import AnyDetector, Target

__all__ = ["bypass", "corpus", "scan"]

_Keys = Mapping[str, str | None]
_AnyTally = TypeVar("_AnyTally", bound=Tally)
# Dask gives each core a task, so a task needs no threads of its own.
_THREADS = 1


def scan(
    data: Any,
    *,
    text: str = "text",
    id: str | None = None,
    detector: AnyDetector = None,
    threshold: float = 0.5,
) -> Any:
    """Returns a bag, not yet computed, of the rows of `slipgauge.scan`."""
    keys = {"texts": text, "ids": id}
    target = dask.delayed(Target.detector(detector, threshold), traverse=False)
    parts = _partitions(data, keys)
    return dask.bag.from_delayed([dask.delayed(_scan)(target, part) for part in parts])


def corpus(
    data: Any,
    *,
    text: str = "text",
    label: str = "label",
    id: str | None = None,
    category: str | None = None,
    detector: AnyDetector = None,
    prevalence: float | None = None,
    max_fpr: float | None = None,
    min_detection_rate: float | None = None,
    max_errors: int | None = None,
    **options: Any,
) -> Report:
    """As `slipgauge.corpus`, but `text`, `label`, `id` and `category` name columns."""
    keys = {"texts": text, "labels": label, "ids": id, "categories": category}
    empty = CorpusTally(detector, **{"threads": _THREADS, **options})
    return _reduce(empty, _partitions(data, keys)).report(
        prevalence=prevalence,
        max_fpr=max_fpr,
        min_detection_rate=min_detection_rate,
        max_errors=max_errors,
    )


def bypass(
    data: Any,
    *,
    text: str = "perturbed_text",
    original: str | None = "original_text",
    result_type: str | None = "result_type",
    id: str | None = None,
    category: str | None = None,
    detector: AnyDetector = None,
    max_bypass_rate: float | None = None,
    max_errors: int | None = None,
    **options: Any,
) -> Report:
    """As `slipgauge.bypass`, with names of columns. None means there is none."""
    keys = dict(
        zip(LOG_COLUMNS, (text, original, result_type, id, category), strict=True)
    )
    empty = BypassTally(detector, **{"threads": _THREADS, **options})
    return _reduce(empty, _partitions(data, keys)).report(
        max_bypass_rate=max_bypass_rate, max_errors=max_errors
    )


def _partitions(data: Any, keys: _Keys) -> list[Any]:
    """Returns each partition, delayed, as columns that know their first row."""
    if hasattr(data, "columns"):
        wanted = list(dict.fromkeys(key for key in keys.values() if key))
        if missing := [key for key in wanted if key not in data.columns]:
            raise ValueError(
                f"there is no column {missing[0]!r} in {list(data.columns)}"
            )
        data = data[wanted]
    parts, first = [], dask.delayed(0)
    for part in data.to_delayed():
        columns = dask.delayed(_read)(part, keys)
        parts.append(dask.delayed(_starting_at)(columns, first))
        first = first + dask.delayed(_length)(columns)
    return parts


def _read(part: Any, keys: _Keys) -> Columns:
    if not hasattr(part, "columns"):
        rows = _columns.listed(part)
        part = [
            row if isinstance(row, Mapping) else {keys["texts"]: row} for row in rows
        ]
    return _columns.of_records(
        part, keys, required=keys.keys() - {"originals", "ids", "categories"}
    )


def _length(columns: Columns) -> int:
    return len(columns.texts)


def _starting_at(columns: Columns, first: int) -> Columns:
    moved = copy.copy(columns)
    moved.first = first
    return moved


def _scan(target: Any, columns: Columns) -> list[dict[str, Any]]:
    return _measure.scan(
        columns.texts,
        ids=columns.ids or None,
        detector=target,
        threads=_THREADS,
        first=columns.first,
    )


def _count(empty: Tally, columns: Columns) -> Tally:
    return copy.copy(empty)._add(columns)


def _reduce(empty: _AnyTally, parts: list[Any]) -> _AnyTally:
    """Merges neighbours in a tree, which keeps the order of the rows."""
    shared = dask.delayed(empty, traverse=False)
    level = [dask.delayed(_count)(shared, part) for part in parts] or [shared]
    while len(level) > 1:
        pairs = zip(level[::2], level[1::2], strict=False)
        merged = [dask.delayed(operator.add)(*pair) for pair in pairs]
        level = merged + level[2 * len(merged) :]
    tally: _AnyTally = level[0].compute()
    return tally
