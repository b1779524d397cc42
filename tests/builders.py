"""Findings and signatures for tests that need no Spark."""

from dataclasses import replace

from verifier.oracles.compare.answer import Answer
from verifier.oracles.kinds import Kind, Visibility
from verifier.triage.cause import finding_id, first_scheme_id
from verifier.triage.finding import Finding, Status
from verifier.triage.signature import Signature

ONE, TWO = (Answer(((value,),), types=("INT",), names=("total",)) for value in "12")
RAISES = Answer(error="DIVIDE_BY_ZERO", message="Division by zero.")


def finding(cause="arithmetic", kind=Kind.WRONG_RESULT, blame="Reorder", **fields):
    query = f"SELECT '{cause}', '{kind}'"
    actual = RAISES if kind is Kind.NEW_ERROR else TWO
    plain = Finding(finding_id(kind, blame, cause), kind, Status.NEW, blame, cause, query, query, (query,), ONE, actual)
    return replace(plain, **{"first_scheme_id": first_scheme_id(kind, blame, cause), **fields})


def signature(*changes, query="q", **fields):
    return replace(
        Signature(Status.NEW, Kind.WRONG_RESULT, "Reorder", False, changes, Visibility.ROWS, query), **fields
    )


STAR_QUERY = """
SELECT brand, count(*) AS sold, sum(amount * price) AS revenue
FROM sales, days, shops, buyers, items
WHERE day = days.id AND shop = shops.id AND buyer = buyers.id AND item = items.id
  AND year(on_date) = 2021 AND town = 'Ulm' AND size > 500 AND substr(zip, 1, 2) IN ('89', '73') AND colour LIKE '%red'
  AND NOT EXISTS (SELECT 1 FROM refunds WHERE sale = sales.id AND reason <> 'gift')
GROUP BY brand HAVING count(*) >= 20 ORDER BY revenue DESC, brand LIMIT 50
"""
"""Over cases/shop.sql. No random rows get through it."""
