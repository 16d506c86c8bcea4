"""The names of `textattack_detection_atr.pyatr_detector`."""

from ._pyatr import EVENT_TYPE, PyATRDetector

__all__ = ["EVENT_TYPE", "PyATRDetector"]
