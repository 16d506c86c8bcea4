"""The names of `textattack_detection_atr.attacker`."""

from ._textattack import DetectionAttacker

__all__ = ["DetectionAttacker"]
