"""The settings of `--conf` that only a new Spark can take, such as `spark.plugins`."""

from __future__ import annotations

from dataclasses import replace

from verifier.campaign.options import Options
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects.user_code import Loaded, UserCode, load
from verifier.spark.context import can_start_with
from verifier.spark.errors import RejectedError
from verifier.spark.session import Setup, Spark


def started(
    pool: SparkPool, code: UserCode, options: Options, *, built_in: bool = False
) -> tuple[Loaded, UserCode, Options]:
    """Also the code with the extensions that those settings bring, and the options with what is left for a session."""
    loaded = load(pool, code, built_in=built_in)
    static = [pair for pair in options.conf if can_start_with(pair[0]) and is_static(loaded.spark, *pair)]
    if not static:
        return loaded, code, options
    loaded.spark.close()
    # A plugin reads its own settings as it starts, and its rules may read them from the session.
    of_plugins = [pair for pair in options.conf if can_start_with(pair[0]) and not pair[0].startswith("spark.sql.")]
    startup = tuple(dict([*static, *of_plugins]).items())
    brought = load(pool, code, built_in=built_in, startup=startup).spark.configured_extensions
    code = replace(code, extensions=tuple(dict.fromkeys((*code.extensions, *brought))))
    options = replace(options, conf=tuple(pair for pair in options.conf if pair not in static))
    return load(pool, code, built_in=built_in, startup=startup), code, options


def is_static(spark: Spark, key: str, value: str) -> bool:
    try:
        spark.check_settings(Setup(((key, value),)))
    except RejectedError as error:
        return "CANNOT_MODIFY" in error.failure.name or "Cannot modify" in error.failure.message
    return False
