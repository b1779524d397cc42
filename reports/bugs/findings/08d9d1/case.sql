-- PullupCorrelatedPredicates gives a wrong result (Spark 4.3.0).
-- columns: scalarsubquery(e)
-- expected: 1
-- actual: 0
CREATE TABLE t (b STRING COLLATE UTF8_LCASE, e INT) USING parquet;
INSERT INTO t VALUES (NULL, NULL);
SELECT (SELECT count(*) FROM (SELECT sum(b) FROM (SELECT * FROM t WHERE e = q1.e AND NULL))) FROM t q1;
