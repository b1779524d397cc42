"""The `verifier` command. What is slow to import is imported in the commands, so that help appears at once."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from verifier.cli.flags import AGAINST, CODE, OUTPUT, RUN, SAMENESS, Shared, listed, shared
from verifier.version import __version__

app = typer.Typer(
    help="Does this Spark rewrite change an answer?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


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
@shared(*CODE, "corpus", *AGAINST, "bound", *RUN, *OUTPUT)
def check(
    flags: Shared,
    rules: Annotated[
        list[str] | None,
        Argument(
            metavar="[RULE]...", help="Built in, Spark's or yours. Default: those you bring, else the three built in."
        ),
    ] = None,
    every: Annotated[bool, Option("--all", help="Every rule of the optimizer.")] = False,
    examples: Annotated[int | None, Option(min=1, metavar="N", help="Cases for each rule.")] = None,
    budget: Annotated[str | None, Option(metavar="TIME", help="Run for this long in all, such as 10m.")] = None,
    mutant: Annotated[str | None, Option(metavar="NAME", help="Check a built-in rule with a guard removed.")] = None,
    allow_unproved: Annotated[
        bool, Option("--allow-unproved", help="Let Spark's runs alone pass a rule that the solver keeps objecting to.")
    ] = False,
    corpus_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the cases that reach something new here, and start from them.")
    ] = None,
    no_seed_corpus: Annotated[
        bool, Option("--no-seed-corpus", help="Leave out the shapes that copy known bugs, to measure discovery.")
    ] = False,
    shard: Annotated[str | None, Option(metavar="I/N", help="Run one of N parts, for `verifier merge`.")] = None,
    cluster: Annotated[
        str | None, Option(metavar="MASTER_URL", help="Run the parts as tasks of this Spark cluster.")
    ] = None,
) -> None:
    """The gate: prove each step of a rule, and run each case with the rule off and on."""
    from verifier.campaign.schedule import Extent
    from verifier.cli import jobs
    from verifier.cli.running import run
    from verifier.commands.check import Request

    code, corpus = jobs.user_code(flags), tuple(flags.corpus or ())
    request = Request(
        tuple(rules or ()),
        every,
        code,
        corpus,
        mutant,
        Extent(examples),
        allow_unproved,
        not no_seed_corpus,
        corpus_dir,
    )
    run("check", flags, partial(jobs.check, request, budget, shard, cluster, flags.jobs))


@app.command()
@shared(*OUTPUT)
def merge(
    flags: Shared,
    shards: Annotated[list[Path], Argument(metavar="DIR...", help="The shards' output folders, or one above.")],
    corpus_dir: Annotated[Path | None, Option(metavar="DIR", help="Add the cases that the shards kept.")] = None,
) -> None:
    """Make one report of the shards of `verifier check --shard I/N`. It needs no Spark."""
    from verifier.cli import jobs
    from verifier.cli.running import run

    run("check", flags, partial(jobs.merge, shards, corpus_dir), needs_spark=False)


@app.command()
@shared("schema", "data", *CODE, *AGAINST, "bound", *RUN, *OUTPUT)
def query(
    flags: Shared,
    paths: Annotated[list[Path] | None, Argument(metavar="[PATH]...", help="SQL files, or folders of them.")] = None,
    inline: Annotated[list[str] | None, Option("-e", metavar="SQL", help="SQL to check. Repeatable.")] = None,
    examples: Annotated[int, Option(min=8, metavar="N", help="Random databases for each query.")] = 24,
    variations: Annotated[
        int, Option(min=0, metavar="N", help="The most real jobs for each query, besides the script as it stands.")
    ] = 16,
    rule: Annotated[list[str] | None, Option(metavar="CLASS", help="Inject this rule of yours. Repeatable.")] = None,
) -> None:
    """Check that Spark's optimizer does not change the answers of your queries. This also replays a finding."""
    from verifier.cli import jobs
    from verifier.cli.running import run
    from verifier.commands.query import Request, check_queries

    sources = tuple(paths or ()), tuple(inline or ())
    code = jobs.user_code(flags)
    request = Request(
        *sources, flags.schema, tuple(flags.data or ()), code, listed(rule), examples, variations=variations
    )
    run("query", flags, lambda pool, options: check_queries(pool, request, options))


@app.command()
@shared(*CODE, "corpus", *AGAINST, *RUN, *OUTPUT)
def audit(
    flags: Shared,
    functions: Annotated[
        list[str] | None, Argument(metavar="[FUNCTION]...", help="Default: those you bring, else all.")
    ] = None,
    since: Annotated[Path | None, Option(metavar="REPORT.json", help="Only functions new since this report.")] = None,
) -> None:
    """Fill in the reviewer's checklist for functions: declarations, backends, state, types and merges."""
    from verifier.cli import jobs
    from verifier.cli.running import run
    from verifier.commands.audit import command

    request = command.Request(tuple(functions or ()), jobs.user_code(flags), tuple(flags.corpus or ()), since)
    run("audit", flags, lambda pool, options: command.audit(pool, request, options))


@app.command()
@shared(*CODE, "conf", "spark_home", "json")
def rules(flags: Shared) -> None:
    """List the rules that can be checked, and how each is switched off."""
    from verifier.cli import jobs
    from verifier.cli.running import run
    from verifier.commands.rules import list_rules

    run("rules", flags, lambda pool, options: list_rules(pool, jobs.user_code(flags), options), writes_reports=False)


@app.command(context_settings={"ignore_unknown_options": True})
@shared("schema", "data", *SAMENESS, "timeout", "bound", *RUN, *OUTPUT)
def prove(
    flags: Shared,
    sides: Annotated[list[str] | None, Argument(metavar="BEFORE AFTER", help="Expressions, queries or files.")] = None,
    as_predicate: Annotated[bool, Option("--as-predicate", help="Compare as WHERE conditions.")] = False,
    holes: Annotated[
        str | None, Option(metavar="'x T, p(INT) BOOLEAN'", help="Names that stand for any expression of their type.")
    ] = None,
    assume: Annotated[
        list[str] | None, Option(metavar="CONDITION", help="Such as 'not_null(x)' or 'orders.amount > 0'. Repeatable.")
    ] = None,
    pairs: Annotated[Path | None, Option(metavar="FILE.jsonl", help="Many pairs, one object a line.")] = None,
    budget: Annotated[str | None, Option(metavar="TIME", help="The time for one pair. Default: no limit.")] = None,
) -> None:
    """Prove that AFTER gives BEFORE's result wherever BEFORE gives one, or show rows where it does not."""
    from verifier.cli import jobs
    from verifier.cli.running import run
    from verifier.inputs.pairs import Pair

    defaults = Pair("", "", "", flags.schema, as_predicate=as_predicate, holes=holes, assume=tuple(assume or ()))
    run("prove", flags, partial(jobs.prove, sides or [], defaults, pairs, flags, budget))


@app.command()
@shared(
    "schema",
    *SAMENESS,
    "timeout",
    "bound",
    "ansi",
    "conf",
    "var",
    "spark_home",
    "seed",
    "strict",
    "out",
    "verbose",
    "json",
)
def diff(
    flags: Shared,
    base: Annotated[Path, Argument(metavar="BASE", help="A folder of SQL files, or dbt's target folder.")],
    new: Annotated[Path, Argument(metavar="NEW", help="The same, with the change.")],
    allow: Annotated[
        list[str] | None, Option(metavar="MODEL[.COLUMN]", help="Accept this change as intended. Repeatable.")
    ] = None,
    budget: Annotated[str | None, Option(metavar="TIME", help="The time for one proof. Default: no limit.")] = None,
) -> None:
    """Say which models of a project a change alters, in which columns, and what that reaches downstream."""
    from verifier.cli import jobs
    from verifier.cli.running import run

    run("diff", flags, partial(jobs.diff, base, new, flags, listed(allow), budget))


def main() -> None:
    app(prog_name="verifier")
