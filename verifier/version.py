"""The version of catalyst-verifier."""

__version__ = "0.1.0"
