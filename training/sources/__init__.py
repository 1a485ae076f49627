"""Reads the training data, and labels its lines."""
