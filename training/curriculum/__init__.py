"""Makes varied examples of the training pages."""
