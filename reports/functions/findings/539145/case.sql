-- unbase64: raises an error that has no class (Spark 4.3.0).
-- columns: unbase64(c0)
-- expected: raises an error with a class
-- actual: raises java.lang.IllegalArgumentException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('a');
SELECT unbase64(c0) FROM t;
