-- /: raises an error that has no class (Spark 4.3.0).
-- columns: (c0 / c1)
-- expected: raises an error with a class
-- actual: raises java.lang.ArithmeticException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 INTERVAL DAY TO SECOND, c1 DOUBLE) USING parquet;
INSERT INTO t VALUES (CAST(INTERVAL '0.000001' SECOND AS INTERVAL DAY TO SECOND), 5e-324D);
SELECT (c0 / c1) FROM t;
