"""Fits the trees that correct a page's scores by the template of its site."""
