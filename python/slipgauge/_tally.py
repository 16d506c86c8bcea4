"""The two measurements that can be made in parts, and joined."""

import copy
import json
from collections.abc import Iterable
from typing import Any, TypeVar

from . import _columns, _native
from ._call import role_names, start, to_json
from ._columns import Cells, Columns
from ._report import Report
from ._target import AnyDetector, Path, Target

Self = TypeVar("Self", bound="Tally")


class Tally:
    """Counts so far. It pickles, and merges with one of the same detector."""

    _command: str

    def __init__(
        self,
        detector: AnyDetector = None,
        *,
        threshold: float | None = None,
        rows: bool = False,
        redact: bool = False,
        max_examples: int | None = None,
        cache: Path | None = None,
        threads: int | None = None,
        roles: Iterable[str] | None = None,
    ) -> None:
        """`rows` keeps a row for each sample, which a CSV report needs."""
        self._target = Target.detector(detector, threshold)
        self._options: dict[str, Any] = {
            "rows": rows,
            "redact": redact,
            "max_examples": max_examples,
            "cache": cache,
            "threads": threads,
            "roles": role_names(roles) or None,
        }
        self._counts = self._count(Columns())
        self._rows = 0

    def merge(self: Self, later: Self) -> Self:
        """Returns the tally of these rows and then those. Neither changes."""
        if not isinstance(later, Tally):
            raise TypeError(f"a tally cannot merge with a {type(later).__name__}")
        merged = copy.copy(self)
        merged._counts.absorb(later._counts)
        merged._target.exception = self._target.exception or later._target.exception
        merged._rows += later._rows
        return merged

    __add__ = merge

    def _add(self: Self, columns: Columns, first: int | None) -> Self:
        columns.first = self._rows if first is None else first
        self._counts.absorb(self._count(columns))
        self._rows += len(columns.texts)
        return self

    def _count(self, columns: Columns) -> _native.Tally:
        options = dict(self._options)
        columns.roles = role_names(options.pop("roles", None))
        call = start([self._target], **options)
        return call.count(self._command, self._target.native(), columns)

    def _report(self, gate_on: str | None, **gates: Any) -> Report:
        native = self._counts.report(to_json(gates), json.dumps(gate_on))
        return Report(native, self._target.exception)

    def __copy__(self: Self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(
            vars(self), _counts=self._counts.copy(), _target=copy.copy(self._target)
        )
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {
            "_counts": self._counts.dumps(),
            "_target": self._target.remnant(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _counts=_native.Tally.loads(state["_counts"]))


class BypassTally(Tally):
    """The counts of `bypass` so far."""

    _command = "bypass"

    def add(
        self,
        attacks: Any,
        *,
        originals: Cells | None = None,
        result_types: Cells | None = None,
        ids: Cells | None = None,
        categories: Cells | None = None,
        groups: Cells | None = None,
        benign: Cells = (),
        first: int | None = None,
    ) -> "BypassTally":
        """Counts attacks, and returns itself. `first` numbers the first row."""
        columns = _columns.of_attacks(
            attacks,
            originals=originals,
            result_types=result_types,
            ids=ids,
            categories=categories,
            groups=groups,
        )
        _columns.add_benign(columns, benign)
        return self._add(columns, first)

    def report(
        self,
        *,
        max_bypass_rate: float | None = None,
        max_fpr: float | None = None,
        max_errors: int | None = None,
        gate_on: str | None = None,
    ) -> Report:
        """Returns the result so far, with any gates."""
        return self._report(
            gate_on,
            max_bypass_rate=max_bypass_rate,
            max_fpr=max_fpr,
            max_errors=max_errors,
        )


class CorpusTally(Tally):
    """The counts of `corpus` so far."""

    _command = "corpus"

    def add(
        self,
        texts: Cells | None = None,
        labels: Cells | None = None,
        *,
        malicious: Cells = (),
        benign: Cells = (),
        ids: Cells | None = None,
        categories: Cells | None = None,
        groups: Cells | None = None,
        first: int | None = None,
    ) -> "CorpusTally":
        """Counts texts, and returns itself. `first` numbers the first row."""
        columns = _columns.of_corpus(
            texts,
            labels,
            malicious,
            benign,
            ids=ids,
            categories=categories,
            groups=groups,
        )
        return self._add(columns, first)

    def report(
        self,
        *,
        prevalence: float | None = None,
        max_fpr: float | None = None,
        min_detection_rate: float | None = None,
        max_errors: int | None = None,
        gate_on: str | None = None,
    ) -> Report:
        """Returns the result so far, with any gates."""
        return self._report(
            gate_on,
            prevalence=prevalence,
            max_fpr=max_fpr,
            min_detection_rate=min_detection_rate,
            max_errors=max_errors,
        )
