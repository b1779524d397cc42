"""Conditions on dates are proved in the rough theory, which is all that a whole query gets."""

import pytest

from verifier.campaign.options import MODES
from verifier.ir.case import TIME_ZONE, Case, Column, Table
from verifier.ir.trees import project
from verifier.ir.types import DATE, TIMESTAMP, TIMESTAMP_NTZ
from verifier.smt.prove.prover import Question, prove
from verifier.spark.executor import Executor
from verifier.spark.session import Setup

TABLES = (Table("t", (Column("d", DATE), Column("e", DATE), Column("ts", TIMESTAMP), Column("n", TIMESTAMP_NTZ))),)
IN_1994 = "d >= DATE '1994-01-01' AND d < DATE '1995-01-01'"
IN_SEPTEMBER = "d BETWEEN '1995-09-01' AND '1995-09-30'"
ON_A_DAY = "to_date(ts) = DATE '1995-03-15'", "ts >= TIMESTAMP '1995-03-15' AND ts < TIMESTAMP '1995-03-16'"
ALIKE = [
    ("year(d) = 1994", IN_1994),
    (IN_1994, "extract(YEAR FROM d) = 1994L"),
    ("year(d) = 1994", "d >= '1994-01-01' AND d < DATE '1994-01-01' + INTERVAL 1 YEAR"),
    ("year(d) BETWEEN 1995 AND 1996", "d BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'"),
    ("year(d) IN (1994, 1995)", "d > DATE '1993-12-31' AND d <= DATE '1995-12-31'"),
    ("year(d) = 1995 AND month(d) = 9", IN_SEPTEMBER),
    ("year(d) = 1993 AND quarter(d) = 3", "d >= DATE '1993-07-01' AND d < DATE '1993-10-01'"),
    ("year(d) = 1996 AND month(d) = 2 AND day(d) = 29", "d = DATE '1996-02-29'"),
    (IN_SEPTEMBER, "trunc(d, 'MM') = DATE '1995-09-01'"),
    ("year(d) = 1995 AND month(d) = 9", "trunc(d, 'MM') = DATE '1995-09-01'"),
    ("year(d) = 1994", "trunc(d, 'YEAR') = DATE '1994-01-01'"),
    ("trunc(d, 'QUARTER') = DATE '1993-07-01'", "d BETWEEN '1993-07-01' AND '1993-09-30'"),
    ("trunc(d, 'WEEK') = DATE '2024-01-01'", "d BETWEEN '2024-01-01' AND '2024-01-07'"),
    ON_A_DAY,
    ("n BETWEEN '1995-03-15' AND '1995-03-15 23:59:59.999999'", "CAST(n AS DATE) = '1995-03-15'"),
    ("ts >= '1994-01-01' AND ts < '1995-01-01'", "year(ts) = 1994"),
    ("date_trunc('DAY', ts) = '1995-03-15'", ON_A_DAY[0]),
    ("date_trunc('MONTH', ts) = '1995-03-01'", "ts >= '1995-03-01' AND ts < '1995-04-01'"),
    ("date_trunc('HOUR', ts) <= '1995-03-15 10:30'", "ts < '1995-03-15 11:00'"),
    ("d < TIMESTAMP '1995-03-15 12:00'", "d <= DATE '1995-03-15'"),
    ("add_months(d, 1) < DATE '1995-02-28'", "d < DATE '1995-01-28'"),
    ("d + INTERVAL 1 YEAR = e", "add_months(d, 12) = e"),
    ("ts + INTERVAL 1 HOUR > '1995-03-15 11:00'", "ts > '1995-03-15 10:00'"),
    ("d - e > INTERVAL 30 DAY", "datediff(d, e) > 30"),
]
UNLIKE = [
    ("year(d) = 1994", "d BETWEEN DATE '1994-01-01' AND DATE '1995-01-01'"),
    ("year(d) = 1996 AND month(d) = 2", "d BETWEEN '1996-02-01' AND '1996-02-28'"),
    ("month(d) = 9", IN_SEPTEMBER),
    ("trunc(d, 'MM') = DATE '1995-09-02'", "d BETWEEN '1995-09-02' AND '1995-09-30'"),
    (ON_A_DAY[0], "ts BETWEEN '1995-03-15' AND '1995-03-15 23:59:59'"),
    ("add_months(d, 1) <= DATE '1995-02-28'", "d <= DATE '1995-01-28'"),
    ("d < DATE '1995-01-28'", "add_months(d, 1) < DATE '1995-02-28'"),
]


def is_proved(spark, before, after, settings=()):
    case = Case(f"SELECT {before}, {after} FROM t", TABLES, (*MODES["on"][0], *settings))
    with Executor(spark, case, [], Setup()) as executor:
        sides = [project([e.args[0]], executor.tree.children[0]) for e in executor.tree.expressions]
    return prove(*sides, Question(exact=False)).verdict == "proved"


@pytest.mark.parametrize(("before", "after"), ALIKE)
def test_a_right_rewrite_is_proved(spark, before, after):
    assert is_proved(spark, before, after)


@pytest.mark.parametrize(("before", "after"), UNLIKE)
def test_a_wrong_one_is_not(spark, before, after):
    assert not is_proved(spark, before, after)


def test_another_time_zone_is_not_taken_for_utc(spark):
    in_utc = "ts >= TIMESTAMP '1995-03-15 00:00:00Z' AND ts < TIMESTAMP '1995-03-16 00:00:00Z'"
    assert is_proved(spark, ON_A_DAY[0], in_utc)
    assert not is_proved(spark, ON_A_DAY[0], in_utc, [(TIME_ZONE, "Asia/Tokyo")])
