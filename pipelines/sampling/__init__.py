"""The one sampler, for checking, teaching and pricing. It draws files, then pieces, then documents.

Each is drawn by its size, with a known chance, so sums over the sample estimate those of the whole.
"""
