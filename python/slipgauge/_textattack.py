"""The bypass rate as a TextAttack metric. TextAttack itself is left as it is."""

from collections.abc import Iterable
from typing import Any

try:
    import textattack
except ModuleNotFoundError as error:
    if error.name != "textattack":
        raise
    raise ImportError(
        "TextAttack is missing; pip install 'slipgauge[textattack]'"
    ) from error

from ._atr import ATRDetector
from ._call import ask
from ._columns import of_attacks
from ._target import Target
from ._verdict import Detector

_KEYS = (
    "successful_attacks",
    "attacks_detected",
    "attacks_bypassed",
    "bypass_rate",
    "detection_rate",
    "original_text_flagged",
    "results_not_fully_evaluated",
    "detected_by_category",
)


class ATRBypassRate(textattack.metrics.Metric):
    """How many successful attacks a detector does not flag.

    For intervals, and no rate where there is nothing to divide by, use
    `slipgauge.bypass`.
    """

    def __init__(self, detector: Detector | None = None) -> None:
        self.detector: Detector = ATRDetector() if detector is None else detector
        self.all_metrics: dict[str, object] = {}

    def calculate(self, results: Iterable[Any]) -> dict[str, object]:
        """Returns the eight figures. A detector's exception is raised."""
        if results is None:
            raise ValueError("results is None; pass what attack_dataset() returned")
        target = Target.detector(self.detector, raises=True)
        keywords = {"rows": False, "max_examples": 0}
        report = ask("bypass", {}, of_attacks(results), keywords, [target])
        # These eight figures have no place to show what was left out.
        if report["errors"] or report["original_errors"]:
            raise ValueError(report["warnings"][-1]["message"])
        self.all_metrics = {
            key: 0.0 if report[key] is None else report[key] for key in _KEYS
        }
        return self.all_metrics


class DetectionAttacker(textattack.Attacker):
    """An `Attacker` that also fills `detection_metrics`."""

    def __init__(
        self,
        attack: Any,
        dataset: Any,
        attack_args: Any = None,
        detector: Detector | None = None,
    ) -> None:
        super().__init__(attack, dataset, attack_args)
        self.detector: Detector = ATRDetector() if detector is None else detector
        self.detection_metrics: dict[str, object] = {}

    def attack_dataset(self) -> Any:
        """Runs the attack, measures its bypass rate, and returns its results."""
        self.detection_metrics = {}
        results = super().attack_dataset()
        self.detection_metrics = ATRBypassRate(self.detector).calculate(results)
        return results
