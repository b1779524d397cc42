"""The search itself, against faults that are stated in Python. Spark's part is tested with the commands."""

from verifier.ir.case import ANSI, Case, Column, Table
from verifier.ir.types import INT
from verifier.oracles.kinds import Kind
from verifier.oracles.oracle import Mismatch
from verifier.oracles.toggle import ToggleOracle
from verifier.spark.outcomes import Outcome
from verifier.spark.results import Span
from verifier.spark.session import Setup
from verifier.triage.candidate import Candidate
from verifier.triage.cause import Cause
from verifier.triage.finding import Status
from verifier.triage.reduce.minimizer import minimize

TABLES = (Table("t", (Column("a", INT, nullable=False), Column("b", INT))), Table("u", (Column("c", INT),)))
ROWS = {"t": ((7, 1), (-900, 2), (5, None)), "u": ((1,),)}
SETTINGS = ((ANSI, "true"), ("needed", "1"), ("idle", "1"))


def minimized(goes_wrong, seconds=60):
    def first_bad(candidate):
        case = candidate.case
        settings = dict(candidate.mismatch.setup.settings + case.settings)
        has_column = any(table.name == "t" and table.columns[0].name == "a" for table in case.tables)
        values = ([row[0] for row in database.get("t", ()) if row[0] is not None] for database in candidate.databases)
        return next((i for i, found in enumerate(values) if has_column and goes_wrong(found, settings)), None)

    setup = Setup((("of the run", "1"),))
    mismatch = Mismatch(ToggleOracle(), Kind.WRONG_RESULT, "Rule", setup, 0, Outcome(), Outcome())
    start = Candidate(mismatch, Status.NEW, Cause(()), Case("a", TABLES, SETTINGS), (ROWS,), setup)
    return minimize(start, first_bad, lambda sql: Span("", "", 0, len(sql), []), seconds=seconds)


def has_negative(values, settings):
    return "needed" in settings and any(value < 0 for value in values)


def test_rows_columns_tables_and_settings_that_do_not_matter_go():
    result = minimized(has_negative)
    smallest = result.history[-1]
    assert (result.minimal, smallest.databases) == (True, ({"t": ((-1,),)},))
    assert smallest.case == Case("a", (Table("t", (Column("a", INT),)),), (("needed", "1"),))
    assert smallest.mismatch.setup == Setup()


def test_the_ansi_mode_stays_if_it_matters_even_where_it_is_the_default():
    smallest = minimized(lambda values, settings: settings.get(ANSI, "true") == "true" and values).history[-1]
    assert smallest.case.settings == ((ANSI, "true"),)


def test_the_history_starts_with_the_case_as_it_was_met():
    first, *smaller = minimized(has_negative).history
    assert (first.databases, first.case.tables, bool(smaller)) == ((ROWS,), TABLES, True)


def test_when_time_is_up_the_case_is_kept_and_not_called_minimal():
    result = minimized(has_negative, seconds=-1)
    assert (result.minimal, [step.databases for step in result.history]) == (False, [(ROWS,)])
