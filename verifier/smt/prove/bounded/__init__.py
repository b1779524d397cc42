"""Whole plans as bags, over tables of a few rows. docs/proofs.md gives the semantics."""
