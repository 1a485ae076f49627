"""What a student has learnt: small shifts of the built-in judge's odds, line by line."""
