"""The names of `textattack_detection_atr.atr`."""

from ._atr import (
    DEFAULT_CONDITION_TIMEOUT,
    DEFAULT_FIELDS,
    DEFAULT_TOTAL_TIMEOUT,
    ATRDetector,
    DigestPin,
    digest_pin,
    excluded_reasons,
)

__all__ = [
    "DEFAULT_CONDITION_TIMEOUT",
    "DEFAULT_FIELDS",
    "DEFAULT_TOTAL_TIMEOUT",
    "ATRDetector",
    "DigestPin",
    "digest_pin",
    "excluded_reasons",
]
