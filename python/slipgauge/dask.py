"""Runs `scan`, `corpus` and `bypass` over a Dask data frame or bag.

Each partition is one task, and their tallies are merged in order, so the result
is that of a single process. Dask does the scheduling, and repeats the tasks of
a worker that dies. Needs `slipgauge[dask]`.
"""

import copy
import dataclasses
import itertools
import operator
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

try:
    import dask
    import dask.bag
except ModuleNotFoundError as error:
    raise ImportError("Dask is missing; pip install 'slipgauge[dask]'") from error

from . import _columns, _measure
from ._call import role_names
from ._columns import LOG_COLUMNS, TEXTATTACK_COLUMN, Columns
from ._report import Report
from ._tally import BypassTally, CorpusTally, Tally
from ._target import AnyDetector, Target
from ._verdict import check_text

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
    threshold: float | None = None,
    roles: Iterable[str] | None = None,
) -> Any:
    """Returns a bag, not yet computed, of the rows of `slipgauge.scan`."""
    keys = {"texts": text, "ids": id}
    target = dask.delayed(Target.detector(detector, threshold), traverse=False)
    parts = _Parts(data, keys).items
    return dask.bag.from_delayed(
        [dask.delayed(_scan)(target, role_names(roles), *part) for part in parts]
    )


def corpus(
    data: Any,
    *,
    text: str = "text",
    label: str = "label",
    id: str | None = None,
    category: str | None = None,
    group_field: str | None = None,
    detector: AnyDetector = None,
    prevalence: float | None = None,
    max_fpr: float | None = None,
    min_detection_rate: float | None = None,
    max_errors: int | None = None,
    gate_on: str | None = None,
    **options: Any,
) -> Report:
    """As `slipgauge.corpus`, but `text`, `label`, `id` and `category` name columns."""
    keys = {
        "texts": text,
        "labels": label,
        "ids": id,
        "categories": category,
        "groups": group_field,
    }
    empty = CorpusTally(detector, **{"threads": _THREADS, **options})
    tally = _Parts(data, keys).reduce(empty)
    return tally.report(
        prevalence=prevalence,
        max_fpr=max_fpr,
        min_detection_rate=min_detection_rate,
        max_errors=max_errors,
        gate_on=gate_on,
    )


def bypass(
    data: Any,
    *,
    text: str = "perturbed_text",
    original: str | None = "original_text",
    result_type: str | None = "result_type",
    id: str | None = "id",
    category: str | None = "category",
    group_field: str | None = None,
    detector: AnyDetector = None,
    max_bypass_rate: float | None = None,
    max_fpr: float | None = None,
    max_errors: int | None = None,
    gate_on: str | None = None,
    **options: Any,
) -> Report:
    """As `slipgauge.bypass`, with names of columns. None means there is none.

    `original_text`, `id`, `category` and `goal` are used if they are there.
    """
    keys = dict(
        zip(
            LOG_COLUMNS,
            (text, original, result_type, id, category, group_field or "goal"),
            strict=True,
        )
    )
    empty = BypassTally(detector, **{"threads": _THREADS, **options})
    optional = {"original_text", "id", "category", "goal"} - {group_field}
    tally = _Parts(data, keys, optional).reduce(empty)
    return tally.report(
        max_bypass_rate=max_bypass_rate,
        max_fpr=max_fpr,
        max_errors=max_errors,
        gate_on=gate_on,
    )


class _Parts:
    """The partitions of some data, as delayed columns and first row numbers."""

    def __init__(self, data: Any, keys: _Keys, optional: Collection[str] = ()) -> None:
        if not hasattr(data, "to_delayed"):
            raise TypeError(
                f"expected a Dask data frame or bag, not a {type(data).__name__}"
            )
        named = {name: key for name, key in keys.items() if key}
        self.required = [key for key in named.values() if key not in optional]
        if hasattr(data, "columns"):
            _columns.require(self.required, set(data.columns))
            named = {name: key for name, key in named.items() if key in data.columns}
            data = data[
                [
                    key
                    for key in data.columns
                    if key in (*named.values(), TEXTATTACK_COLUMN)
                ]
            ]
        self.items, self.keys, first = [], [], dask.delayed(0)
        for part in data.to_delayed():
            columns, present, length = dask.delayed(_read, nout=3)(part, named)
            self.items.append((columns, first))
            self.keys.append(present)
            first = first + length

    def reduce(self, empty: _AnyTally) -> _AnyTally:
        """Merges neighbours in a tree, which keeps the order of the rows."""
        # One task holds the detector, so that a worker receives it once.
        target = dask.delayed(empty._target, traverse=False)
        count = dask.delayed(_count)
        level = [
            count(type(empty), target, empty._options, *item) for item in self.items
        ]
        while len(level) > 1:
            pairs = zip(level[::2], level[1::2], strict=False)
            merged = [dask.delayed(operator.add)(*pair) for pair in pairs]
            level = merged + level[2 * len(merged) :]
        tallies, keys = dask.compute(level, self.keys)
        # Only now are the keys of a bag known.
        if present := set().union(*keys):
            _columns.require(self.required, present)
        return tallies[0] if tallies else empty


def _read(part: Any, keys: Mapping[str, str]) -> tuple[Columns, set[str], int]:
    if not hasattr(part, "columns"):
        rows = _columns.listed(part)
        part = [
            row if isinstance(row, Mapping) else {keys["texts"]: row} for row in rows
        ]
    return _columns.of_records(part, keys), _columns.keys_of(part), len(part)


def _scan(
    target: Any, roles: list[str], columns: Columns, first: int
) -> list[dict[str, Any]]:
    for text, chat in itertools.zip_longest(columns.texts, columns.chats):
        check_text(chat or text)
    numbered = dataclasses.replace(columns, first=first, roles=roles)
    return _measure.scan_columns(numbered, target, threads=_THREADS)


def _count(
    kind: type[Tally],
    target: Any,
    options: dict[str, Any],
    columns: Columns,
    first: int,
) -> Tally:
    return kind(copy.copy(target), **options)._add(copy.copy(columns), first)
