"""From ratings to figures, tests and what goes into a paper."""
