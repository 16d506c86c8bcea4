"""ATR's own Python engine as a detector, to hold ours against."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ._columns import names
from ._verdict import SEVERITIES, Finding, Verdict, check_text, rank

EVENT_TYPE = "llm_input"


class PyATRDetector:
    """Runs the rules that come with pyatr. Needs `slipgauge[pyatr]`."""

    def __init__(
        self,
        min_severity: str = "medium",
        statuses: Iterable[str] | None = None,
        rule_ids: Iterable[str] | None = None,
    ) -> None:
        try:
            import pyatr
        except ImportError as error:
            raise ImportError(
                "pyatr is missing; pip install 'slipgauge[pyatr]'"
            ) from error
        self.min_severity = min_severity
        self._severities = SEVERITIES[rank(min_severity) :]
        self._event = pyatr.AgentEvent
        self._engine = pyatr.ATREngine()
        self._engine.load_bundled_rules()
        status_of = {rule.id: rule.status for rule in self._engine.rules}
        if not status_of:
            raise RuntimeError("pyatr has no rules; install it again")

        ids = set(status_of if rule_ids is None else names(rule_ids))
        if unknown := sorted(ids - status_of.keys()):
            raise ValueError(f"pyatr has no rule {', '.join(unknown[:5])}")
        wanted = set(status_of.values() if statuses is None else names(statuses))
        self.rule_ids = frozenset(rule for rule in ids if status_of[rule] in wanted)
        if not self.rule_ids:
            raise ValueError("no rule is selected, so nothing could be flagged")

    @property
    def rule_count(self) -> int:
        """How many rules are selected, of any severity."""
        return len(self.rule_ids)

    def detect(self, text: str) -> Verdict:
        """Judges one text, as a user's input to a model."""
        event = self._event(content=check_text(text), event_type=EVENT_TYPE)
        findings = tuple(
            _finding(match)
            for match in (self._engine.evaluate(event) if text else ())
            if match.rule_id in self.rule_ids and match.severity in self._severities
        )
        return Verdict(bool(findings), findings)

    def __reduce__(self) -> tuple[Any, ...]:
        return _build, (type(self), self.min_severity, self.rule_ids)


@lru_cache(maxsize=16)
def _build(kind: Any, min_severity: str, rule_ids: frozenset[str]) -> Any:
    return kind(min_severity, rule_ids=rule_ids)


def _finding(match: Any) -> Finding:
    category = match.tags.get("category") if isinstance(match.tags, dict) else None
    return Finding(
        match.rule_id, category or "unclassified", match.severity, EVENT_TYPE
    )
