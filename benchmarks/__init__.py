"""The measurements in docs/figures.md. `make bench` runs them."""
