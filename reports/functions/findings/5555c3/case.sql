-- timestamp_seconds: raises an error that has no class (Spark 4.3.0).
-- columns: timestamp_seconds(c0)
-- expected: raises an error with a class
-- actual: raises java.lang.ArithmeticException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 DECIMAL(38,18)) USING parquet;
INSERT INTO t VALUES (CAST(0.000000000000000001 AS DECIMAL(38,18)));
SELECT timestamp_seconds(c0) FROM t;
