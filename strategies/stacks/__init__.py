"""Queries as stacks of relational operators, as wide as what Spark's optimizer rewrites."""
