"""Where queries and rows come from."""
