"""Trains the built-in judge, and students."""
