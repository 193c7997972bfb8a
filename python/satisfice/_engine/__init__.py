"""From a plan to arrays: one policy plays a range of runs, in Rust or in Python."""
