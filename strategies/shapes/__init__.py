"""For each built-in rule, queries that make it fire and near misses that must not."""
