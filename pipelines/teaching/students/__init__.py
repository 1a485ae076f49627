"""Teaches students, from people's corrections and from an LLM's verdicts."""
