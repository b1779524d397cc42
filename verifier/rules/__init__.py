"""The built-in rules, each with its Scala, its switch, its laws and its mutants. Private."""

from verifier.rules.builtin import BuiltIn
from verifier.rules.in_coalescing import IN_COALESCING
from verifier.rules.lazy_with import LAZY_WITH
from verifier.rules.null_intolerance import NULL_INTOLERANCE

BUILT_IN: dict[str, BuiltIn] = {rule.name: rule for rule in (IN_COALESCING, LAZY_WITH, NULL_INTOLERANCE)}
