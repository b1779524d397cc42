"""The `verifier` command. What is slow to import is imported in the commands, so that help appears at once."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from verifier import __version__
from verifier.cli import flags
from verifier.ir.case import BOUND

app = typer.Typer(
    help="Does this Spark rewrite change an answer?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_OUT = Path("reports/latest")


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"catalyst-verifier {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def check(
    rules: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[RULE]...", help="Built in, Spark's or yours. Default: those you bring, else the three built in."
        ),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Every rule of the optimizer.")] = False,
    examples: Annotated[int | None, typer.Option(min=1, metavar="N", help="Cases for each rule.")] = None,
    budget: Annotated[str | None, typer.Option(metavar="TIME", help="Run for this long in all, such as 10m.")] = None,
    mutant: Annotated[
        str | None, typer.Option(metavar="NAME", help="Check a built-in rule with a guard removed.")
    ] = None,
    scala: flags.Scala = None,
    jars: flags.Jars = None,
    extensions: flags.Extensions = None,
    corpus: flags.Corpus = None,
    against: flags.Against = None,
    against_conf: flags.AgainstConf = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Run one of N parts, for `verifier merge`.")] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="MASTER_URL", help="Run the parts as tasks of this Spark cluster.")
    ] = None,
    bound: flags.Bound = BOUND,
    ansi: flags.Ansi = None,
    conf: flags.Conf = None,
    var: flags.Var = None,
    spark_home: flags.SparkHome = None,
    seed: flags.Seed = 0,
    strict: flags.Strict = False,
    json: flags.Json = False,
    out: flags.Out = _OUT,
    baseline: flags.Baseline = None,
    update_baseline: flags.UpdateBaseline = False,
    workers: flags.Jobs = None,
) -> None:
    """The gate: prove each step of a rule, and run each case with the rule off and on."""
    from verifier.checks.campaign import Extent
    from verifier.checks.rule import Request
    from verifier.cli import jobs
    from verifier.cli.running import run

    code = jobs.user_code(scala, jars, extensions)
    request = Request(tuple(rules or ()), every, code, tuple(corpus or ()), mutant, Extent(examples))
    shared = flags.Shared(ansi, conf, spark_home, seed, strict, json, out, baseline, update_baseline, workers, bound)
    shared = replace(shared, against=against, against_conf=against_conf, var=var)
    run("check", shared, partial(jobs.check, request, budget, shard, cluster, workers))


@app.command()
def merge(
    shards: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The shards' output folders, or one above.")],
    json: flags.Json = False,
    out: flags.Out = _OUT,
    baseline: Annotated[Path | None, typer.Option(metavar="FILE", help="The baseline that the shards had.")] = None,
    update_baseline: flags.UpdateBaseline = False,
) -> None:
    """Make one report of the shards of `verifier check --shard I/N`. It needs no Spark."""
    from verifier.cli import jobs
    from verifier.cli.running import run

    shared = flags.Shared(None, None, None, 0, False, json, out, baseline, update_baseline)
    run("check", shared, partial(jobs.merge, shards), needs_spark=False)


@app.command()
def query(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="SQL files, or folders of them.")
    ] = None,
    inline: Annotated[list[str] | None, typer.Option("-e", metavar="SQL", help="SQL to check. Repeatable.")] = None,
    schema: flags.Schema = None,
    data: Annotated[
        list[str] | None, typer.Option(metavar="NAME=PARQUET", help="A table and its first 200 rows.")
    ] = None,
    examples: Annotated[int, typer.Option(min=8, metavar="N", help="Generated databases for each query.")] = 24,
    rule: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help="Inject this rule of yours. Repeatable.")
    ] = None,
    scala: flags.Scala = None,
    jars: flags.Jars = None,
    extensions: flags.Extensions = None,
    against: flags.Against = None,
    against_conf: flags.AgainstConf = None,
    bound: flags.Bound = BOUND,
    ansi: flags.Ansi = None,
    conf: flags.Conf = None,
    var: flags.Var = None,
    spark_home: flags.SparkHome = None,
    seed: flags.Seed = 0,
    strict: flags.Strict = False,
    json: flags.Json = False,
    out: flags.Out = _OUT,
    baseline: flags.Baseline = None,
    update_baseline: flags.UpdateBaseline = False,
    workers: flags.Jobs = None,
) -> None:
    """Check that Spark answers your queries as they are written. This also replays a finding."""
    from verifier.checks.query import Request, check_queries
    from verifier.cli import jobs
    from verifier.cli.running import run

    code = jobs.user_code(scala, jars, extensions)
    request = Request(
        tuple(paths or ()), tuple(inline or ()), schema, tuple(data or ()), code, flags.listed(rule), examples
    )
    shared = flags.Shared(ansi, conf, spark_home, seed, strict, json, out, baseline, update_baseline, workers, bound)
    shared = replace(shared, against=against, against_conf=against_conf, var=var)
    run("query", shared, lambda bench, options, report: check_queries(bench, request, options, report))


@app.command()
def audit(
    functions: Annotated[
        list[str] | None, typer.Argument(metavar="[FUNCTION]...", help="Default: those you bring, else all.")
    ] = None,
    since: Annotated[
        Path | None, typer.Option(metavar="REPORT.json", help="Only functions new since this report.")
    ] = None,
    scala: flags.Scala = None,
    jars: flags.Jars = None,
    extensions: flags.Extensions = None,
    corpus: flags.Corpus = None,
    against: flags.Against = None,
    against_conf: flags.AgainstConf = None,
    ansi: flags.Ansi = None,
    conf: flags.Conf = None,
    var: flags.Var = None,
    spark_home: flags.SparkHome = None,
    seed: flags.Seed = 0,
    strict: flags.Strict = False,
    json: flags.Json = False,
    out: flags.Out = _OUT,
    baseline: flags.Baseline = None,
    update_baseline: flags.UpdateBaseline = False,
    workers: flags.Jobs = None,
) -> None:
    """Fill in the reviewer's checklist for functions: NULL behaviour, declarations, backends and errors."""
    from verifier.checks.audit import job
    from verifier.cli import jobs
    from verifier.cli.running import run

    request = job.Request(tuple(functions or ()), jobs.user_code(scala, jars, extensions), tuple(corpus or ()), since)
    shared = flags.Shared(ansi, conf, spark_home, seed, strict, json, out, baseline, update_baseline, workers)
    shared = replace(shared, against=against, against_conf=against_conf, var=var)
    run("audit", shared, lambda bench, options, report: job.audit(bench, request, options, report))


@app.command()
def rules(
    scala: flags.Scala = None,
    jars: flags.Jars = None,
    extensions: flags.Extensions = None,
    conf: flags.Conf = None,
    spark_home: flags.SparkHome = None,
    json: flags.Json = False,
) -> None:
    """List the rules that can be checked, and how each is switched off."""
    from verifier.checks.rule import list_rules
    from verifier.cli import jobs
    from verifier.cli.running import run

    code = jobs.user_code(scala, jars, extensions)
    shared = flags.Shared(flags.Mode.both, conf, spark_home, 0, False, json, Path(tempfile.gettempdir()))
    run("rules", shared, lambda bench, options, report: list_rules(bench, code, options, report))


@app.command(context_settings={"ignore_unknown_options": True})
def prove(
    sides: Annotated[
        list[str] | None, typer.Argument(metavar="BEFORE AFTER", help="Expressions, queries or files.")
    ] = None,
    schema: flags.Schema = None,
    as_predicate: Annotated[bool, typer.Option("--as-predicate", help="Compare as WHERE conditions.")] = False,
    pairs: Annotated[Path | None, typer.Option(metavar="FILE.jsonl", help="Many pairs, one object a line.")] = None,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="The solver's time for one question.")] = "10s",
    bound: flags.Bound = BOUND,
    ansi: flags.Ansi = None,
    conf: flags.Conf = None,
    var: flags.Var = None,
    spark_home: flags.SparkHome = None,
    seed: flags.Seed = 0,
    strict: flags.Strict = False,
    json: flags.Json = False,
    out: flags.Out = _OUT,
    baseline: flags.Baseline = None,
    update_baseline: flags.UpdateBaseline = False,
    workers: flags.Jobs = None,
) -> None:
    """Prove that AFTER gives BEFORE's result wherever BEFORE gives one, or show rows where it does not."""
    from verifier.cli import jobs
    from verifier.cli.running import run

    shared = flags.Shared(ansi, conf, spark_home, seed, strict, json, out, baseline, update_baseline, workers, bound)
    run("prove", replace(shared, var=var), partial(jobs.prove, sides or [], schema, as_predicate, pairs, timeout))


def main() -> None:
    app(prog_name="verifier")
