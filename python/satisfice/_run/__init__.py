"""`simulate`, `sweep` and `trace`, with the executors that share their work and the pieces that resume it."""
