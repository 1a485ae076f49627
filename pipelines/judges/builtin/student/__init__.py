"""A student: what was taught, as changes to the verdicts of whichever built-in judge ships."""
