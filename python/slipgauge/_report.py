"""The result of a measurement."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from . import _native

_ERRORS = ("detector_errors", "agent_errors")
_SHOWN_AT_ONCE = (*_ERRORS, "missing_evidence", "truncated", "unfinished_run")


class TargetWarning(UserWarning):
    """Some samples got no verdict, and are in none of the rates."""


class Report(Mapping[str, Any]):
    """Reads as the command's JSON report, and prints as its summary."""

    exception: Exception | None
    """The first exception that a Python detector, scorer or agent raised."""

    def __init__(
        self, native: _native.Report, exception: Exception | None = None
    ) -> None:
        self._native = native
        self.exception = exception
        for kind, message in native.warnings():
            if kind in _SHOWN_AT_ONCE:
                warnings.warn(message, TargetWarning, stacklevel=4)

    @property
    def passed(self) -> bool:
        """Whether every gate passed, and no call failed beyond `max_errors`."""
        has_errors = any(kind in _ERRORS for kind, _ in self._native.warnings())
        is_allowed = has_errors and any(
            gate["name"] == "max-errors" for gate in self["gates"]
        )
        return self._native.gates_passed() and (is_allowed or not has_errors)

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        """Returns the JSON report as plain dicts and lists."""
        return dict(json.loads(self._native.json()))

    def rows(self) -> list[dict[str, Any]]:
        """Returns a dict for each sample, as `pandas.DataFrame` takes them."""
        rows = self._native.rows()
        if rows is None:
            raise ValueError("no rows were kept; count with rows=True")
        return [row | {"matches": row.get("matches", [])} for row in json.loads(rows)]

    def save(self, *paths: str | os.PathLike[str]) -> None:
        """Writes it as `.html`, `.json`, `.md`, `.csv`, `.tex` or `.xml`."""
        self._native.save(paths)

    @cached_property
    def _keys(self) -> dict[str, Any]:
        return self.to_dict()

    def __getitem__(self, key: str) -> Any:
        return self._keys[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        doubts = (f"warning: {message!a}\n" for _, message in self._native.warnings())
        return self._native.text() + "".join(doubts)
