"""The built-in detector: Agent Threat Rules on the Rust engine."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from . import _native
from ._columns import names, texts_of
from ._verdict import Verdict, check_text, read_verdict

DEFAULT_FIELDS: tuple[str, ...] = ("user_input", "content")
DEFAULT_CONDITION_TIMEOUT = 0.05
DEFAULT_TOTAL_TIMEOUT = 5.0
_FOREVER = 1e9


class _Default(str):
    """A default that can be told from the same word given on purpose."""


# With `as_` there is no floor, unless one is asked for.
_USUAL_SEVERITY = _Default("medium")


class ATRDetector:
    """Flags a text if any selected rule matches it.

    The arguments are the rule flags of the command, with `as_` for `--as`. The
    time-outs are seconds of CPU time, and a rule that runs out of them is listed as
    not evaluated. It pickles as its settings, and each process builds it once.
    """

    def __init__(
        self,
        fields: Iterable[str] = DEFAULT_FIELDS,
        min_severity: str = _USUAL_SEVERITY,
        first_match_only: bool = False,
        condition_timeout: float = DEFAULT_CONDITION_TIMEOUT,
        total_timeout: float | None = DEFAULT_TOTAL_TIMEOUT,
        *,
        maturity: Iterable[str] | None = None,
        rule_ids: Iterable[str] | None = None,
        exclude_rule_ids: Iterable[str] = (),
        normalize: bool = False,
        rules: str | os.PathLike[str] | None = None,
        as_: str | None = None,
    ) -> None:
        self.fields = tuple(dict.fromkeys(names(fields)))
        self.first_match_only = first_match_only
        self.condition_timeout = condition_timeout
        self.total_timeout = total_timeout
        total = _FOREVER if total_timeout is None else total_timeout
        is_usual = min_severity is _USUAL_SEVERITY
        settings = {
            "rules": None if rules is None else os.path.abspath(rules),
            "fields": None
            if fields is DEFAULT_FIELDS
            else _some("fields", self.fields),
            "as": as_,
            "min_severity": None if is_usual else min_severity,
            "maturities": _some("maturity", maturity),
            "rule_ids": _some("rule_ids", rule_ids),
            "exclude_rule_ids": sorted(names(exclude_rule_ids)),
            "first_match": bool(first_match_only),
            "normalize": bool(normalize),
            "condition_timeout": float(min(condition_timeout, _FOREVER)),
            "total_timeout": float(min(total, _FOREVER)),
        }
        self._settings = json.dumps(settings, allow_nan=False)
        self._native = _native.Detector.rules(self._settings)
        self._about = json.loads(self._native.identity())["settings"]
        self.min_severity: str = (
            self._about["min_severity"] if is_usual else min_severity
        )

    @property
    def condition_count(self) -> int:
        """How many conditions are selected."""
        return int(self._about["condition_count"])

    @property
    def rule_count(self) -> int:
        """How many rules those belong to."""
        return int(self._about["rule_count"])

    def detect(self, text: str) -> Verdict:
        """Judges one text."""
        return read_verdict(self._native.detect(check_text(text)))

    def detect_many(self, texts: Iterable[str], *, threads: int = 0) -> list[Verdict]:
        """Judges texts in parallel, without the GIL. 0 threads is one per core."""
        if type(self).detect is not ATRDetector.detect:
            return [self.detect(text) for text in texts_of(texts)]
        call = _native.Call(json.dumps({"threads": threads}))
        return read_verdicts(*call.detect(self._native, texts_of(texts)))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        built = _build(state["_settings"], state["_about"]["digest_sha256"])
        vars(self).update(state, _native=built)

    def __repr__(self) -> str:
        return f"<ATRDetector: {self.rule_count} rules, {self.min_severity} and up>"


def read_verdicts(distinct: list[str], indexes: list[int]) -> list[Verdict]:
    verdicts = [read_verdict(answer) for answer in distinct]
    return [verdicts[index] for index in indexes]


def _some(argument: str, given: Iterable[str] | None) -> list[str] | None:
    """To the engine an empty selection means all, which nobody asked for."""
    chosen = None if given is None else names(given)
    if chosen == []:
        raise ValueError(f"{argument} is empty, so nothing could be flagged")
    return chosen


@lru_cache(maxsize=16)
def _build(settings: str, digest_sha256: str) -> _native.Detector:
    """The hash keeps a rule file that has changed from being found here."""
    return _native.Detector.rules(settings)


@dataclass(frozen=True)
class DigestPin:
    """Exactly which rules are built in."""

    atr_version: str
    atr_commit: str
    rules_seen: int
    rules_emitted: int
    condition_count: int
    excluded_rules: tuple[str, ...]


def digest_pin() -> DigestPin:
    """Returns the pin of the built-in rules."""
    pin = json.loads(_native.pin())
    pin["excluded_rules"] = tuple(pin["excluded"])
    return DigestPin(**{key: pin[key] for key in DigestPin.__dataclass_fields__})


def excluded_reasons() -> Mapping[str, str]:
    """Returns why each excluded rule or condition cannot run."""
    return dict(json.loads(_native.pin())["excluded"])
