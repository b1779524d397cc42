from pathlib import Path

from verifier.rules.builtin import BuiltIn, mutants

_FOLDER = Path(__file__).parent
_SPARKS_OWN = "org.apache.spark.sql.catalyst.optimizer.InferFiltersFromConstraints"

NULL_INTOLERANCE = BuiltIn(
    name="null-intolerance",
    summary="adds the IS NOT NULL tests that Spark misses, and checks those that Spark adds",
    folder=_FOLDER,
    extension="verifier.rules.NullIntolerance",
    catalyst_rules=("verifier.rules.InferMissedNotNulls", _SPARKS_OWN),
    switch="spark.sql.optimizer.inferMissedNotNulls.enabled",
    also_off=(("spark.sql.optimizer.excludedRules", _SPARKS_OWN), ("spark.sql.constraintPropagation.enabled", "false")),
    narrow={_SPARKS_OWN: "verifier.rules.OnlyNotNulls"},
    intolerant=frozenset((_FOLDER / "intolerant.txt").read_text().split()),
    mutants=mutants(
        "null_intolerance",
        "intolerant-coalesce",
        "intolerant-null-safe-equality",
        "intolerant-or",
        "intolerant-negated-not-null",
        "intolerant-in-members",
        "preserved-side",
    ),
)
