from pathlib import Path

from verifier.rules.builtin import BuiltIn, mutants

LAZY_WITH = BuiltIn(
    name="lazy-with",
    summary="evaluates the operand of BETWEEN and nullif once, and only when it is reached",
    folder=Path(__file__).parent,
    extension="verifier.rules.LazyWithExtension",
    catalyst_rules=("verifier.rules.MakeWithLazy",),
    switch="spark.sql.optimizer.lazyWith.enabled",
    mutants=mutants("lazy_with", "inline-always", "hoist-always", "hoist-listed-generators", "hoist-behind-guard"),
    since=(4, 0),
)
