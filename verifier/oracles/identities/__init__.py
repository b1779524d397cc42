"""Identities of aggregates, kept as data in `identities.txt`, and how they are put to a query."""
