-- approx_percentile: gives a value that does not fit its type (Spark 4.3.0).
-- columns: approx_percentile(c0, array(0.5, 0.4, 0.1), 100)
-- expected: '[2, 2, 2]'
-- actual: '[2.0, 2.0, 2.0]'
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 DECIMAL(38,0)) USING parquet;
INSERT INTO t VALUES (CAST(2 AS DECIMAL(38,0)));
SELECT string(approx_percentile(c0, array(0.5, 0.4, 0.1), 100)) FROM t;
