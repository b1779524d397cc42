"""Makes the other side of a comparison ready."""

from __future__ import annotations

from dataclasses import replace

from verifier.campaign.options import Against, Options
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects.user_code import Loaded, UserCode, load
from verifier.ir.case import ANSI
from verifier.oracles.subject import Peer, Subject
from verifier.spark.bytecode import mentions
from verifier.spark.executor import EVERY_RULE
from verifier.spark.results import ClassKind, short_name
from verifier.spark.session import Setup, Spark
from verifier.spark.switches import EXCLUDED_RULES


def peer_of(pool: SparkPool, loaded: Loaded, code: UserCode, setup: Setup, against: Against) -> Peer:
    """It has the user's code too, unless that is a patch of Spark, or an earlier version is given."""
    if against.code is not None:
        is_jar = against.code.suffix == ".jar"
        theirs = UserCode(jars=(against.code,)) if is_jar else UserCode((against.code,), code.jars)
    else:
        theirs = UserCode() if loaded.edits_spark else UserCode(code.scala, code.jars)
    built_in = any(name.startswith("verifier.") for name in setup.extensions)
    spark = load(pool, theirs, built_in=built_in, into=against.installation, startup=loaded.spark.build.startup).spark

    def present(classes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            name for name, kind in zip(classes, spark.kinds(classes), strict=True) if kind is not ClassKind.MISSING
        )

    other = Setup(setup.settings, present(setup.extensions), present(setup.rules)).with_settings(against.conf)
    spark.check_settings(other)
    parts = [f"Spark {spark.installation.version}", *([against.code.name] if against.code else [])]
    return Peer(", ".join([*parts, *(f"{key}={value}" for key, value in against.conf)]), spark.build, other)


def with_base(pool: SparkPool, loaded: Loaded, code: UserCode, subject: Subject, against: Against | None) -> Subject:
    """An edited copy of one of Spark's rules is a patch of the stock one, even with no `--against`."""
    stock = loaded.spark.catalogue(Setup()).batches
    own = {short_name(rule) for rule in loaded.classes(ClassKind.RULE)} & set(map(short_name, subject.watch))
    originals = tuple(rule for rule in stock if short_name(rule) in own)
    if against is None and not originals:
        return subject
    setup, watch = subject.on, () if subject.watch == EVERY_RULE else subject.watch
    if originals and not (against and against.code):
        kept = tuple(pair for pair in setup.settings if pair not in ((EXCLUDED_RULES, r) for r in originals))
        setup, watch, code = Setup(kept, setup.extensions), originals, UserCode(jars=code.jars if code.scala else ())
    return replace(subject, base=replace(peer_of(pool, loaded, code, setup, against or Against()), watch=watch))


def patched_rules(spark: Spark, subject: Subject) -> tuple[str, ...]:
    """Those of the subject's whose code is not the base's."""
    if subject.base is None:
        return ()
    other = spark.other(subject.base.build)
    return tuple(rule for rule in subject.cover if mentions(spark, rule).digest != mentions(other, rule).digest)


def with_modes(options: Options, spark: Spark, peer: Peer) -> Options:
    """Setting the mode would hide that the two sides differ in it."""
    if options.against is None or not options.against.own_modes:
        return options
    theirs = dict(options.against.conf).get(ANSI, spark.other(peer.build).defaults[ANSI])
    return options if theirs == spark.defaults[ANSI] else replace(options, ansi="default")
