"""Makes the models that ship in the package. It is not installed."""
