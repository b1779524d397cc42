"""What expressions, filters and joins mean, as z3 terms."""
