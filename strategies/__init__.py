"""Hypothesis strategies for values, rows, expressions and queries. Private to catalyst-verifier."""
