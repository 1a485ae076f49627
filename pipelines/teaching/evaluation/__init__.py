"""Measures a judge against documents whose right answer is known."""
