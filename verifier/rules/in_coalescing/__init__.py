from pathlib import Path

from verifier.rules.builtin import BuiltIn, mutants

IN_COALESCING = BuiltIn(
    name="in-coalescing",
    summary="merges the = and IN tests of one subject within an OR into one IN",
    folder=Path(__file__).parent,
    extension="verifier.rules.InCoalescing",
    catalyst_rules=("verifier.rules.CombineDisjunctiveInPredicates",),
    switch="spark.sql.optimizer.combineDisjunctiveInPredicates.enabled",
    mutants=mutants(
        "in_coalescing",
        "raising-members",
        "raising-subject",
        "nondeterministic-members",
        "across-draws",
        "null-safe-equality",
    ),
)
