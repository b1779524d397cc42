-- histogram_numeric: gives a value that does not fit its type (Spark 4.3.0).
-- columns: histogram_numeric(c0, 5)
-- expected: array(named_struct('x', -100000000000000000000000000000000000000, 'y', 1.0D))
-- actual: array(named_struct('x', NULL, 'y', 1.0D))
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 DECIMAL(38,0)) USING parquet;
INSERT INTO t VALUES (CAST(-99999999999999999999999999999999999999 AS DECIMAL(38,0)));
SELECT histogram_numeric(c0, 5) FROM t;
