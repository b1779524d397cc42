"""Errors that users can act on."""


class VerifierError(Exception):
    """Bad input or a broken environment. The message names the cause and, where there is one, the remedy."""
