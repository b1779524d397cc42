-- *: raises an error that has no class (Spark 4.3.0).
-- columns: (c0 * c1)
-- expected: raises an error with a class
-- actual: raises java.lang.ArithmeticException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 INTERVAL YEAR TO MONTH, c1 INT) USING parquet;
INSERT INTO t VALUES (CAST(INTERVAL '2147483647' MONTH AS INTERVAL YEAR TO MONTH), 3);
SELECT (c0 * c1) FROM t;
