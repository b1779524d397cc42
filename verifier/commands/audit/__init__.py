"""`verifier audit`: the reviewer's checklist for functions."""
