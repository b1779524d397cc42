-- RewriteCorrelatedScalarSubquery gives a wrong result (Spark 4.3.0).
-- columns: scalarsubquery(b)
-- expected: X'01030901000ecc93'
-- actual: NULL
CREATE TABLE u (b DOUBLE, c DOUBLE, e BINARY) USING parquet;
INSERT INTO u VALUES (NULL, NULL, NULL);
SELECT (SELECT tuple_intersection_agg_integer(e) FROM (SELECT * FROM u WHERE c <> q1.b)) FROM u q1;
