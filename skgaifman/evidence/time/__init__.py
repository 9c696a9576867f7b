"""Evidence from when facts held: an index of the past, and the kernels that read it."""
