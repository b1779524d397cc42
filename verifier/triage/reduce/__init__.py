"""Makes a case as small as it can be while it shows the same mismatch."""
