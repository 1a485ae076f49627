"""`purify check`: how far a judge agrees with an LLM on a random sample of a corpus."""
