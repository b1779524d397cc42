"""From the names of rules to the subjects of the gate."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import replace

from verifier.campaign.subjects.user_code import Loaded
from verifier.errors import VerifierError
from verifier.ir.case import Settings
from verifier.oracles import budget
from verifier.oracles.subject import Scope, Subject
from verifier.rules import BUILT_IN
from verifier.spark.bytecode import mentions
from verifier.spark.executor import EVERY_RULE
from verifier.spark.results import Catalogue, ClassKind, short_name
from verifier.spark.session import Setup, Spark
from verifier.spark.switches import EXCLUDED_RULES

_OWN_SWITCH = {"ReplaceExceptWithFilter": "spark.sql.optimizer.replaceExceptWithFilter"}
# Each of these does the other's work when that is excluded.
_STAND_INS = {"PushDownPredicates": ("PushPredicateThroughJoin", "PushPredicateThroughNonJoin")}


def switch(rule: str, catalogue: Catalogue) -> Settings | None:
    """The settings that turn one of Spark's rules off, if any do."""
    name = short_name(rule)
    if name in _OWN_SWITCH:
        return ((_OWN_SWITCH[name], "false"),)
    if rule in catalogue.non_excludable:
        return None
    others = [other for other in catalogue.batches if short_name(other) in _STAND_INS.get(name, ())]
    return ((EXCLUDED_RULES, ",".join([rule, *others])),)


def every_rule(spark: Spark, base: Setup) -> Subject:
    subject = with_hooks(spark, Subject("every rule", EVERY_RULE, base, scope=Scope.OPTIMIZER))
    return replace(subject, budget=budget.OF_ALL_WITH_HOOKS if subject.untraced else budget.OF_ALL)


def extension_subject(spark: Spark, name: str, conf: Settings) -> Subject:
    on = Setup(conf, (name,))
    subject = with_hooks(spark, Subject(name, spark.catalogue(on).traced, on, Setup(conf, (name,), inert=True)))
    if not subject.hooks:
        raise VerifierError(f"{name} injects no rule. For the functions that it injects, use `verifier audit`.")
    return replace(subject, budget=budget.OF_HOOKS if subject.untraced else budget.OF_A_RULE)


def with_hooks(spark: Spark, subject: Subject) -> Subject:
    subject = replace(subject, hooks=spark.catalogue(subject.on).hooks)
    named = (name for hook in subject.untraced for own in hook.classes for name in mentions(spark, own).classes)
    return replace(subject, mentions=frozenset((*named, *(hook.method for hook in subject.untraced))))


def rule_subject(loaded: Loaded, name: str, base: Setup) -> Subject:
    spark = loaded.spark
    catalogue = spark.catalogue(base)
    brought = loaded.classes(ClassKind.RULE)
    for candidates in ([*brought, *catalogue.batches], brought, catalogue.batches):
        exact = [rule for rule in candidates if rule == name] or [
            r for r in candidates if short_name(r).lower() == name.lower()
        ]
        if len(set(exact)) == 1:
            rule = exact[0]
            break
    else:
        kind = spark.kinds([name])[0]
        if kind is ClassKind.EXTENSION:
            return extension_subject(spark, name, base.settings)
        if kind is not ClassKind.RULE:
            raise _no_such_rule(
                name, [*BUILT_IN, *map(short_name, catalogue.batches), *brought], exists=kind is not ClassKind.MISSING
            )
        rule = name
    if rule in catalogue.batches:
        off = switch(rule, catalogue)
        # What the user sets wins, so a switch that they pin is seen to change nothing.
        without = None if off is None else Setup(off, base.extensions).with_settings(base.settings)
        return Subject(short_name(rule), (rule,), base, without, budget=budget.OF_A_RULE)
    return _injected(spark, rule, base, catalogue)


def _injected(spark: Spark, rule: str, base: Setup, catalogue: Catalogue) -> Subject:
    """A rule named like one of Spark's is an edited copy, so Spark's own is taken out."""
    originals = [
        r for r in catalogue.batches if short_name(r) == short_name(rule) and r not in catalogue.non_excludable
    ]
    on = Setup(base.settings, base.extensions, (rule,)).with_settings(*(((EXCLUDED_RULES, r),) for r in originals))
    hooks = spark.catalogue(on).hooks
    own = [hook.name for hook in hooks if hook.method == "injectOptimizerRule"][-1]
    off = on.with_settings(((EXCLUDED_RULES, own),))
    return Subject(rule, (own,), on, off, hooks=() if base.extensions else hooks, budget=budget.OF_A_RULE)


def _no_such_rule(name: str, known: Iterable[str], *, exists: bool) -> VerifierError:
    if exists:
        return VerifierError(f"{name} is neither a Rule[LogicalPlan] nor a SparkSessionExtensions function.")
    by_case = {rule.lower(): rule for rule in known}
    close = [by_case[match] for match in difflib.get_close_matches(name.lower(), by_case, n=2)]
    guess = f" Did you mean {' or '.join(close)}?" if close else ""
    return VerifierError(
        f"There is no rule {name}.{guess} `verifier rules` lists them; bring your own with --scala or --jars."
    )
