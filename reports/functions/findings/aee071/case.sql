-- to_csv: raises an error that has no class (Spark 4.3.0).
-- columns: to_csv(c0)
-- expected: raises an error with a class
-- actual: raises java.lang.NullPointerException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRUCT<`time`: TIMESTAMP>) USING parquet;
INSERT INTO t VALUES (named_struct('time', CAST(NULL AS TIMESTAMP)));
SELECT to_csv(c0, map('a', 'a')) FROM t;
