"""Turns lists, data-frame columns and TextAttack's results into columns."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ._verdict import check_text

Column = list[str | None]
Cells = Iterable[Any]

# What the generic attack log calls each column.
LOG_COLUMNS = {
    "texts": "perturbed_text",
    "originals": "original_text",
    "result_types": "result_type",
    "ids": "id",
    "categories": "category",
    "groups": "goal",
}
# Only TextAttack's own log has this one.
TEXTATTACK_COLUMN = "perturbed_score"


@dataclass
class Columns:
    """A column that is shorter than `texts` has nothing in the rows after it."""

    texts: Column = field(default_factory=list)
    chats: Column = field(default_factory=list)
    """Conversations in JSON, in the rows that have no text."""
    ids: Column = field(default_factory=list)
    labels: Column = field(default_factory=list)
    categories: Column = field(default_factory=list)
    groups: Column = field(default_factory=list)
    originals: Column = field(default_factory=list)
    result_types: Column = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    """Whose messages to judge, and no column."""
    first: int = 0
    lists_no_failures: bool = False
    """Whether the result types only tell successes from benign texts."""
    is_marked: bool = False
    """Whether the texts are from TextAttack's CSV, which marks changed words."""


def names(given: Iterable[str]) -> list[str]:
    """One name is a list of one, and not of its letters."""
    return [given] if isinstance(given, str) else list(given)


def listed(cells: Cells) -> list[Any]:
    if isinstance(cells, str | bytes | Mapping) or _is_frame(cells):
        hint = (
            " that names no file"
            if isinstance(cells, str) and not os.path.exists(cells)
            else ""
        )
        raise TypeError(
            f"expected a list or one column, not a {type(cells).__name__}{hint}"
        )
    if hasattr(cells, "to_delayed"):
        raise TypeError("this is a Dask collection; give it to slipgauge.dask")
    for method in ("to_pylist", "tolist"):
        if hasattr(cells, method):
            return list(getattr(cells, method)())
    return list(cells)


def _is_frame(data: object) -> bool:
    return hasattr(data, "columns") and not hasattr(data, "to_delayed")


def texts_of(texts: Iterable[str]) -> list[str]:
    return [text if type(text) is str else check_text(text) for text in listed(texts)]


def _is_missing(cell: object) -> bool:
    is_nan = isinstance(cell, float) and cell != cell
    return cell is None or is_nan or type(cell).__name__ in ("NAType", "NaTType")


def plain(value: Any) -> object:
    """Converts what JSON does not know, such as NumPy's numbers."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    for method in ("tolist", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"a {type(value).__name__} is no answer that slipgauge knows")


def _is_chat(cell: object) -> bool:
    """Reports whether a cell is a list of messages, or a request that has one."""
    is_array = getattr(cell, "ndim", 0) == 1
    return is_array or isinstance(cell, list | tuple | Mapping)


def of(texts: Cells, **others: Cells | None) -> Columns:
    """Checks that texts are strings or chats. Any other cell is written as a string."""
    cells = listed(texts)
    chats: Column = []
    if any(type(cell) is not str and _is_chat(cell) for cell in cells):
        chats = [
            json.dumps(cell, default=plain) if _is_chat(cell) else None
            for cell in cells
        ]
        cells = [None if _is_chat(cell) else cell for cell in cells]
    return _with(Columns(chats=chats), texts=cells, **others)


def of_scanned(texts: Cells, ids: Cells | None) -> Columns:
    """As `of`, but no text may be missing."""
    cells = listed(texts)
    for cell in cells:
        if type(cell) is not str and not _is_chat(cell):
            check_text(cell)
    return of(cells, ids=ids)


def _append(columns: Columns, more: Columns) -> None:
    """Adds the texts and chats of more rows."""
    if more.chats:
        columns.chats += [None] * (len(columns.texts) - len(columns.chats))
        columns.chats += more.chats
    columns.texts += more.texts


def add_benign(attacks: Columns, benign: Cells) -> None:
    """Adds texts without attack, for the false-positive rate."""
    more = of(benign)
    if not more.texts:
        return
    if not attacks.result_types:
        attacks.lists_no_failures = True
        attacks.result_types = ["Successful"] * len(attacks.texts)
    _append(attacks, more)
    attacks.result_types += ["Benign"] * len(more.texts)


def _with(columns: Columns, **more: Cells | None) -> Columns:
    for name, cells in more.items():
        if cells is None:
            continue
        convert = check_text if name in ("texts", "originals") else str
        column = [
            cell if type(cell) is str else None if _is_missing(cell) else convert(cell)
            for cell in listed(cells)
        ]
        setattr(columns, name, column)
        if len(column) != len(columns.texts):
            raise ValueError(f"{len(column)} {name} for {len(columns.texts)} texts")
    return columns


def of_corpus(
    texts: Cells | None,
    labels: Cells | None,
    malicious: Cells = (),
    benign: Cells = (),
    **others: Cells | None,
) -> Columns:
    """Joins labelled texts with those that are all of one class."""
    if (texts is None) != (labels is None):
        raise ValueError("give texts with labels, or else malicious= and benign=")
    columns = of(() if texts is None else texts, labels=labels)
    for label, cells in (("malicious", malicious), ("benign", benign)):
        more = of(cells)
        _append(columns, more)
        columns.labels += [label] * len(more.texts)
    return _with(columns, **others)


def keys_of(records: Any) -> set[str]:
    """Returns the columns of a data frame, or the keys of any of some dicts."""
    if _is_frame(records):
        return set(records.columns)
    return {key for row in records for key in row}


def of_records(records: Any, keys: Mapping[str, str]) -> Columns:
    """Picks columns from a data frame, or from a list of dicts."""
    found = {
        name: records[key] if _is_frame(records) else [row.get(key) for row in records]
        for name, key in keys.items()
    }
    columns = of(found.pop("texts"), **found)
    columns.is_marked = TEXTATTACK_COLUMN in keys_of(records)
    return columns


def require(keys: Iterable[str], present: set[str]) -> None:
    if missing := [key for key in keys if key not in present]:
        raise ValueError(
            f"there is no column {missing[0]!r} in {sorted(map(str, present))}"
        )


def of_attacks(
    attacks: Any, group_field: str | None = None, **others: Cells | None
) -> Columns:
    """Reads texts, TextAttack's results, or the rows of a generic attack log."""
    if not _is_frame(attacks):
        attacks = [
            _row(attack) if hasattr(attack, "perturbed_text") else attack
            for attack in listed(attacks)
        ]
        if not any(isinstance(attack, Mapping) for attack in attacks):
            if group_field:
                raise ValueError("these attacks have no columns; give groups instead")
            return of(attacks, **others)
    if any(cells is not None for cells in others.values()):
        raise ValueError("these attacks have their own columns; give no others")
    present = keys_of(attacks)
    require(("perturbed_text", "result_type"), present)
    keys = {name: key for name, key in LOG_COLUMNS.items() if key in present}
    if group_field:
        require([group_field], present)
        keys["groups"] = group_field
    return of_records(attacks, keys)


def _row(result: Any) -> dict[str, str]:
    # Whoever holds one of its results has imported TextAttack.
    kinds = sys.modules.get("textattack.attack_results")
    for outcome in ("Failed", "Skipped"):
        if isinstance(result, getattr(kinds, f"{outcome}AttackResult", ())):
            break
    else:
        outcome = "Successful"
    return {
        "original_text": result.original_text(),
        "perturbed_text": result.perturbed_text(),
        "result_type": outcome,
    }
