"""Typed, immutable trees that mirror Catalyst's, and their SQL. Private."""
