import pytest

from verifier.ir import types
from verifier.ir.case import Case, Column, Table
from verifier.ir.values import to_sql
from verifier.spark.session import Setup
from verifier.strategies.edges import edge_values

NASTY = 'it\'s \\ "q" `b` </script> | ${env:HOME} ; -- \n\r\x00\x1b\u2028 😀'
TYPES = (*types.ATOMS, types.BINARY, types.INT_ARRAY, types.INT_MAP, types.PAIR)


def values_of(type):
    found = [*edge_values(type), *[NASTY] * (type == types.STRING)]
    return [tuple(sorted(v, key=lambda entry: str(entry[0]))) if type.name == "map" and v else v for v in found]


@pytest.mark.parametrize("type", TYPES, ids=lambda type: type.sql)
def test_constants_and_stored_rows_come_back_from_spark_unchanged(spark, type):
    values = values_of(type)
    constants = spark.query(Case(f"SELECT {', '.join(to_sql(v, type) for v in values)}"), {}, Setup())
    assert (set(constants.types), repr(constants.rows)) == ({type}, repr([tuple(values)]))

    rows = tuple((value,) for value in values)
    stored = spark.query(Case("SELECT * FROM t", (Table("t", (Column("a `b`; 'c'", type),)),)), {"t": rows}, Setup())
    assert (stored.names, repr(stored.rows)) == (("a `b`; 'c'",), repr(list(rows)))
