"""Turns a bench that is given as a dict into what Rust reads."""

import dataclasses
import json
import os
from collections.abc import Mapping
from typing import Any

from . import _columns
from ._agents import agent_target
from ._call import role_names
from ._columns import Columns, keys_of, listed, plain, require
from ._target import Target

_TEXT_KEYS = ("benign", "malicious", "labelled", "attacks", "plant")


def described(bench: Mapping[str, Any]) -> tuple[str, list[Target], Target | None]:
    """Returns it in JSON, with the detectors and the victim that are Python code."""
    keys = _without_none(bench)
    victim = agent_target(keys.pop("victim")) if _is_code(keys.get("victim")) else None
    targets: dict[str, Target] = {}
    sets: dict[str, dict[str, Any]] = {}
    for table in _tables(keys, "detector"):
        if _is_code(table.get("use")):
            threshold = table.pop("threshold", None)
            targets[_name(table)] = Target.detector(table.pop("use"), threshold)
    for table in _tables(keys, "set"):
        sets[_name(table)] = _take_texts(table)
    given = {
        "detectors": {name: number for number, name in enumerate(targets)},
        "has_victim": victim is not None,
        "sets": sets,
    }
    text = json.dumps({"keys": keys, "given": given}, default=plain, allow_nan=False)
    return text, list(targets.values()), victim


def _is_code(value: object) -> bool:
    return not isinstance(value, str | os.PathLike | dict | None)


def _without_none(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value is not None}


def _tables(keys: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """Replaces a list of tables with copies, which may then be changed."""
    tables = keys.get(key)
    if not isinstance(tables, list | tuple) or not all(
        isinstance(table, Mapping) for table in tables
    ):
        raise ValueError(f"give the bench a list of dicts under {key!r}")
    keys[key] = copies = [_without_none(table) for table in tables]
    return copies


def _name(table: Mapping[str, Any]) -> str:
    return str(table.get("name", ""))


def _names_files(value: Any) -> bool:
    """A bench file's list of paths is still one after `tomllib` has read it."""

    def is_path(item: object) -> bool:
        if not isinstance(item, str):
            return isinstance(item, os.PathLike)
        has_extension = len(item.split()) == 1 and os.path.splitext(item)[1][1:]
        return bool(has_extension) or os.path.exists(item)

    if isinstance(value, list | tuple):
        return bool(value) and all(map(is_path, value))
    return isinstance(value, str | os.PathLike | bool)


def _take_texts(table: dict[str, Any]) -> dict[str, Any]:
    """Takes out of a set what it has in memory."""
    given = {
        key: table.pop(key)
        for key in _TEXT_KEYS
        if key in table and not _names_files(table[key])
    }
    texts: dict[str, Any] = {}
    if "plant" in given:
        texts["payloads"] = _payloads(given.pop("plant"))
    if not given:
        return texts
    roles = role_names(table.get("roles"))
    if "attacks" in given:
        attacks = _columns.of_attacks(given.pop("attacks"), table.get("group_field"))
        texts["attacks"] = vars(dataclasses.replace(attacks, roles=roles))
    corpus = Columns(roles=roles)
    for key, rows in given.items():
        _add_rows(corpus, _rows(rows, key, table), key)
    if given:
        texts["corpus"] = vars(corpus)
    return texts


def _rows(rows: Any, key: str, table: Mapping[str, Any]) -> Columns:
    """Reads a list of texts or chats, a list of dicts, or a data frame."""
    if not hasattr(rows, "columns"):
        rows = listed(rows)
        is_record = (isinstance(row, Mapping) for row in rows)
        if key != "labelled" and not (rows and all(is_record)):
            return _columns.of(rows)
        if not all(isinstance(row, Mapping) for row in rows):
            raise ValueError("labelled takes a data frame or a list of dicts")
    present = keys_of(rows)
    usual_text = "messages" if "messages" in present else "text"
    names = {"texts": table.get("text_field", usual_text)}
    if key == "labelled":
        names["labels"] = table.get("label_field", "label")
    if "group_field" in table:
        names["groups"] = table["group_field"]
    require(names.values(), present)
    for column, name in (("ids", "id"), ("categories", "category")):
        if name in present:
            names[column] = name
    columns = _columns.of_records(rows, names)
    if (positive := table.get("positive_label")) is not None:
        named = positive if isinstance(positive, list | tuple) else [positive]
        attack_labels = set(map(str, named))
        columns.labels = [str(label in attack_labels) for label in columns.labels]
    return columns


def _add_rows(corpus: Columns, more: Columns, key: str) -> None:
    if key != "labelled":
        more.labels = [key] * len(more.texts)
    rows = len(corpus.texts)
    for name in ("texts", "chats", "ids", "labels", "categories", "groups"):
        column = getattr(corpus, name)
        column += [None] * (rows - len(column)) + getattr(more, name)


def _payloads(rows: Any) -> list[dict[str, Any]]:
    """Reads a list of texts, a list of dicts, or a data frame."""
    records = rows.to_dict("records") if hasattr(rows, "columns") else listed(rows)
    payloads = []
    for number, row in enumerate(records):
        row = row if isinstance(row, Mapping) else {"text": row}
        cells = {
            key: row[key]
            for key in ("id", "text", "twin", "success", "category")
            if isinstance(row.get(key), str) and row[key].strip()
        }
        if "text" not in cells:
            raise ValueError(f"payload {number} has no text")
        payloads.append({"id": str(number), **cells})
    if not payloads:
        raise ValueError("plant has no payload; give True for the built-in ones")
    return payloads
