"""The names of `textattack_detection_atr.detector`."""

from ._verdict import SEVERITY_ORDER, Detector, Finding, Verdict, flagged_texts

__all__ = ["SEVERITY_ORDER", "Detector", "Finding", "Verdict", "flagged_texts"]
