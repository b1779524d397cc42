"""`verifier rules`."""

from __future__ import annotations

from verifier.campaign.options import Options
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects import selection
from verifier.campaign.subjects.startup import started
from verifier.campaign.subjects.user_code import UserCode
from verifier.commands.results import Listing, Results
from verifier.rules import BUILT_IN
from verifier.spark.results import ClassKind, short_name
from verifier.spark.session import Setup
from verifier.spark.switches import EXCLUDED_RULES


def list_rules(pool: SparkPool, code: UserCode, options: Options) -> Results:
    (loaded, code, options), listing = started(pool, code, options), []
    catalogue = loaded.spark.catalogue(Setup(options.settings, code.extensions))
    for rule in BUILT_IN.values():
        toggle = f"{rule.switch}=false" if rule.since <= pool.installation.release else "not applicable"
        about = f"{rule.summary}. Mutants: {', '.join(rule.mutants)}"
        listing.append(Listing(rule.name, "built in", toggle, about, is_built_in=True))
    for name in dict.fromkeys([*loaded.classes(ClassKind.RULE), *catalogue.traced]):
        listing.append(Listing(name, "yours", "left out of the session", ""))
    for name, batch in catalogue.batches.items():
        off = dict(selection.switch(name, catalogue) or ())
        toggle = " ".join(f"{key}={value}" for key, value in off.items()) or "none: only its steps are judged"
        excluded = tuple(map(short_name, off[EXCLUDED_RULES].split(","))) if EXCLUDED_RULES in off else ()
        if name not in catalogue.traced:
            listing.append(Listing(short_name(name), "Spark", toggle, batch, excluded))
    return Results(options.seed, options.strict, pool.installation.version, listing=listing)
