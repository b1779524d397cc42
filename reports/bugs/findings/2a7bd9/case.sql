-- RemoveRedundantAggregates gives a wrong result (Spark 4.3.0).
-- columns: a, b, sum(DISTINCT a) FILTER (WHERE (CAST(b AS STRING) = 0.0))
-- expected: (0.0D, 0.0D, 0.0D)
-- actual: (0.0D, 0.0D, NULL)
CREATE TABLE t (a DOUBLE, b DOUBLE) USING parquet;
INSERT INTO t VALUES (0.0D, -0.0D);
SELECT a, b, sum(DISTINCT a) FILTER (WHERE CAST(b AS STRING) = '0.0') FROM (SELECT DISTINCT * FROM t) GROUP BY 1, 2;
