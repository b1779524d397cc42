-- regr_sxx: gives a wrong result with DISTINCT or FILTER (Spark 4.3.0).
-- columns: g, regr_sxx(DISTINCT c0, c1)
-- expected: (0, 2.666666666666667D)
-- actual: (0, 2.0D)
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 DOUBLE, c1 DOUBLE, g INT) USING parquet;
INSERT INTO t VALUES (1.0D, 2.0D, 0), (127.5D, 2.0D, 0), (1.0D, 4.0D, 0);
SELECT g, regr_sxx(DISTINCT c0, c1) FROM t GROUP BY g;
