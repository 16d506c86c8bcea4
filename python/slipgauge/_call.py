"""Hands a question to Rust, which runs its plan as it does for the command."""

import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from . import _columns, _native
from ._columns import Cells, Columns, names, plain
from ._report import Report
from ._target import Function, Path, Target

Data: TypeAlias = Columns | str
"""Texts in memory, or files that are described in JSON."""

_CALL_KEYWORDS = (
    "threads",
    "redact",
    "rows",
    "max_examples",
    "cache",
    "against",
    "fail_on_regression",
    "gate_on",
)
# Each keyword about files, and its key. One list is named in the plural here.
_FILE_KEYWORDS = {
    "positive_labels" if key == "positive_label" else key: key
    for key in _native.input_keys()
}


def ask(
    command: str,
    plan: Mapping[str, Any],
    data: Data,
    keywords: Mapping[str, Any],
    detectors: Sequence[Target] = (),
    agent: Target | None = None,
    judge: Target | None = None,
    policy: _native.Policy | None = None,
    attacker: Target | None = None,
) -> Report:
    """Runs the plan of the question that `command` names."""
    targets = [target for target in (agent, attacker, judge, *detectors) if target]
    native = start(targets, **{"rows": True, **keywords}).ask(
        command,
        to_json(plan),
        data,
        [detector.native() for detector in detectors],
        _agent_argument(agent),
        _agent_argument(attacker),
        None if judge is None else judge.function(),
        policy,
    )
    exceptions = (target.exception for target in targets if target.exception)
    return Report(native, next(exceptions, None))


def _agent_argument(agent: Target | None) -> str | Function | None:
    if agent is None:
        return None
    return agent.function() if agent.answer else os.fspath(agent.given)


def start(targets: Iterable[Target], **keywords: Any) -> _native.Call:
    """Python code is called from the caller's thread alone, unless it asks."""
    for name in keywords.keys() - _CALL_KEYWORDS:
        hint = "; it applies only to files" if name in _FILE_KEYWORDS else ""
        raise TypeError(f"unexpected keyword argument {name!r}{hint}")
    calls_python = any(target.answer for target in targets)
    keywords["serial"] = calls_python and keywords.get("threads") in (None, 1)
    if isinstance(keywords.get("fail_on_regression"), bool):
        keywords["fail_on_regression"] = (
            "any" if keywords["fail_on_regression"] else None
        )
    return _native.Call(to_json(keywords))


def to_json(keywords: Mapping[str, Any]) -> str:
    """Leaves out those that are None, so that they keep their defaults."""
    given = {name: value for name, value in keywords.items() if value is not None}
    for name, value in given.items():
        if isinstance(value, int | float) and not 0 <= value < math.inf:
            raise ValueError(f"{name} is {value}; give a number from 0 up")
    return json.dumps(given, default=plain, allow_nan=False)


def files(paths: Iterable[Path] = (), **others: object) -> str:
    return json.dumps({"paths": list(paths), **others}, default=plain, allow_nan=False)


def paths_in(given: Any) -> list[Path]:
    """Returns the files that an argument names, or none if it holds texts.

    A list of `str` is always texts, and so is a `str` that names no file.
    """
    if (
        isinstance(given, os.PathLike)
        or isinstance(given, str)
        and os.path.exists(given)
    ):
        return [given]
    if isinstance(given, list | tuple) and all(
        isinstance(item, os.PathLike) for item in given
    ):
        return list(given)
    return []


def attack_data(
    attacks: Any, benign: Any, keywords: dict[str, Any], **columns: Cells | None
) -> Data:
    """Takes the keywords about files out of `keywords`, if the attacks are in files."""
    paths = _all_paths((attacks, benign))
    if paths:
        options = _file_options(keywords, columns)
        return files(paths[0], benign=paths[1], options=options)
    rows = _columns.of_attacks(attacks, keywords.pop("group_field", None), **columns)
    _columns.add_benign(rows, benign)
    rows.roles = role_names(keywords.pop("roles", None))
    return rows


def corpus_data(
    texts: Any,
    labels: Cells | None,
    malicious: Any,
    benign: Any,
    keywords: dict[str, Any],
    **columns: Cells | None,
) -> Data:
    """As `attack_data`, for labelled texts."""
    paths = _all_paths((texts, malicious, benign))
    if not paths:
        rows = _columns.of_corpus(texts, labels, malicious, benign, **columns)
        rows.roles = role_names(keywords.pop("roles", None))
        return rows
    options = _file_options(keywords, {"labels": labels, **columns})
    return files(paths[0], malicious=paths[1], benign=paths[2], options=options)


def role_names(roles: Iterable[str] | None) -> list[str]:
    """To Rust no roles means the usual ones, which nobody asked for."""
    chosen = None if roles is None else names(roles)
    if chosen == []:
        raise ValueError("roles is empty, so nothing could be flagged")
    return chosen or []


def _all_paths(groups: Sequence[Any]) -> list[list[Path]] | None:
    """Returns the files that each argument names, unless they all hold texts."""
    paths = [paths_in(group) for group in groups]
    if not any(paths):
        return None
    for group, named in zip(groups, paths, strict=True):
        if not named and group is not None and _columns.listed(group):
            raise ValueError("give all the texts as paths, or all as lists")
    return paths


def _file_options(
    keywords: dict[str, Any], columns: Mapping[str, Cells | None]
) -> dict[str, Any]:
    for name, cells in columns.items():
        if cells is not None:
            raise ValueError(f"a file has its own columns; leave out {name}")
    given = {name: keywords.pop(name, None) for name in _FILE_KEYWORDS}
    given["roles"] = role_names(given["roles"])
    if given["positive_labels"] is not None:
        given["positive_labels"] = names(given["positive_labels"])
    return {
        _FILE_KEYWORDS[name]: value
        for name, value in given.items()
        if value is not None
    }
