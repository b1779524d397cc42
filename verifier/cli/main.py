"""The `verifier` command. What is slow to import is imported in the commands, so that help appears at once."""

from pathlib import Path
from typing import Annotated

import typer

from verifier import __version__
from verifier.cli import flags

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
    rules: Annotated[list[str] | None, typer.Argument(metavar="[RULE]...", help="Default: the three built in.")] = None,
    examples: Annotated[int | None, typer.Option(min=1, metavar="N", help="Cases for each rule.")] = None,
    budget: Annotated[str | None, typer.Option(metavar="TIME", help="Run for this long in all, such as 10m.")] = None,
    mutant: Annotated[
        str | None, typer.Option(metavar="NAME", help="Check a built-in rule with a guard removed.")
    ] = None,
    ansi: flags.Ansi = flags.Mode.both,
    conf: flags.Conf = None,
    spark_home: flags.SparkHome = None,
    seed: flags.Seed = 0,
    strict: flags.Strict = False,
    json: flags.Json = False,
    out: flags.Out = _OUT,
) -> None:
    """The gate: prove each step of a rule, and run each case with the rule off and on."""
    from verifier.checks import rule
    from verifier.cli.running import run

    def request() -> rule.Request:
        return rule.Request(tuple(rules or ()), mutant, examples, flags.seconds(budget, "--budget") if budget else None)

    shared = flags.Shared(ansi, conf, spark_home, seed, strict, json, out)
    run("check", shared, lambda bench, options, report: rule.check(bench, request(), options, report))


def main() -> None:
    app(prog_name="verifier")
