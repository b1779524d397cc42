-- approx_percentile: does not compare -0.0 or NaN as SQL does (Spark 4.3.0).
-- columns: approx_percentile(c0, array(0.5, 0.4, 0.1), 100)
-- expected: array(2.5D, 2.5D, 2.5D)
-- actual: array(double('NaN'), double('NaN'), double('NaN'))
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 DOUBLE) USING parquet;
INSERT INTO t VALUES (2.5D), (double('NaN'));
SELECT approx_percentile(c0, array(0.5, 0.4, 0.1), 100) FROM t;
