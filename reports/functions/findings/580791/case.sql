-- make_timestamp_ntz: raises an error that has no class (Spark 4.3.0).
-- columns: make_timestamp_ntz(c0, c1, c2, c3, c4, c5)
-- expected: raises an error with a class
-- actual: raises java.lang.ArithmeticException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 INT, c1 INT, c2 INT, c3 INT, c4 INT, c5 DECIMAL(16,6)) USING parquet;
INSERT INTO t VALUES (1677721, 1, 1, 6, 0, 0.000000);
SELECT make_timestamp_ntz(c0, c1, c2, c3, c4, c5) FROM t;
