"""The network in numpy, forwards and backwards, over many windows at once."""
