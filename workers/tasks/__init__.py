"""One module for each kind of step. Its `run(lease)` returns a line for Flower."""
