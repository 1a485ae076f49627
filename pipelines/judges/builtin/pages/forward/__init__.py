"""The forward pass that judges, compiled. network.py has the same in numpy, for training."""
