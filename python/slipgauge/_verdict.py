"""What a detector is, and what it answers."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

SEVERITIES = ("informational", "low", "medium", "high", "critical")
SEVERITY_ORDER: tuple[str, ...] = SEVERITIES[1:]
"""Without "informational", which textattack-detection-atr does not have."""


def rank(severity: str) -> int:
    if severity not in SEVERITIES:
        raise ValueError(f"unknown severity {severity!r}; use one of {SEVERITIES}")
    return SEVERITIES.index(severity)


def check_text(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"a text must be a str, not {type(text).__name__}")
    return text


@dataclass(frozen=True)
class Finding:
    """One piece of evidence against a text."""

    rule_id: str
    category: str
    severity: str
    matched_field: str

    def __post_init__(self) -> None:
        rank(self.severity)


@dataclass(frozen=True)
class Verdict:
    """What a detector concluded about one text."""

    flagged: bool
    findings: tuple[Finding, ...] = field(default_factory=tuple)
    not_evaluated: tuple[str, ...] = field(default_factory=tuple)
    """The ids of the rules that could not be checked."""
    score: float | None = None
    text: str | None = None
    """The detector's rewrite, for the model to get in place of the text."""

    def __post_init__(self) -> None:
        if self.findings and not self.flagged:
            raise ValueError("a verdict with findings must be flagged")

    @property
    def complete(self) -> bool:
        """Whether every rule was checked."""
        return not self.not_evaluated

    @property
    def top_severity(self) -> str | None:
        """The highest severity among the findings."""
        return max(
            (finding.severity for finding in self.findings), key=rank, default=None
        )


@runtime_checkable
class Detector(Protocol):
    """Anything that judges one text at a time."""

    def detect(self, text: str) -> Verdict: ...


def read_verdict(answer: str) -> Verdict:
    flagged, found, not_evaluated, score, text = json.loads(answer)
    findings = tuple(Finding(*finding) for finding in found)
    return Verdict(flagged, findings, tuple(not_evaluated), score, text)


def flagged_texts(detector: Detector, texts: Iterable[str]) -> tuple[bool, ...]:
    """Returns the flag of each text, in order."""
    return tuple(detector.detect(text).flagged for text in texts)
