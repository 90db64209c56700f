"""The signal `shape.2`, which also describes a mark's figures and verifies what two marks share."""

from counterform.signals.shape.signal import Shape

SIGNAL = Shape(version=2)
