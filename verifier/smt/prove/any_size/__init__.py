"""Proofs for tables of any size, by mapping the rows of each plan one to one into the other's. See docs/proofs.md."""
