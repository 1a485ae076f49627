"""What `purify train` and `purify eval` need."""
