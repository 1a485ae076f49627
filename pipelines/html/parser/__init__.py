"""From a page's source to its tree."""
