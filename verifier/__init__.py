"""Does this Spark rewrite change an answer?

The names in `__all__` are the public API. Every submodule but `strategies` is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from verifier.version import __version__ as __version__

if TYPE_CHECKING:
    from verifier.api import CheckResult, check_query, prove, rules_jar
    from verifier.commands.proof_result import ProofResult
    from verifier.errors import VerifierError

__all__ = ["CheckResult", "ProofResult", "VerifierError", "check_query", "prove", "rules_jar"]

_HOMES = {"ProofResult": "commands.proof_result", "VerifierError": "errors"}


def __getattr__(name: str) -> object:
    # z3 and Hypothesis are slow to import, and `verifier --help` needs neither.
    if name not in __all__:
        raise AttributeError(f"module 'verifier' has no attribute {name!r}")
    return getattr(import_module(f"verifier.{_HOMES.get(name, 'api')}"), name)
