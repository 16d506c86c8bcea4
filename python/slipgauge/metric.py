"""The names of `textattack_detection_atr.metric`."""

from ._textattack import ATRBypassRate

__all__ = ["ATRBypassRate"]
