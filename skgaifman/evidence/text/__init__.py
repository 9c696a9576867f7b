"""The kernels of the evidence from text."""
