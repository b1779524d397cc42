-- split: raises an error that has no class (Spark 4.3.0).
-- columns: split(c0, c1, c2)
-- expected: raises an error with a class
-- actual: raises java.util.regex.PatternSyntaxException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING, c1 STRING, c2 INT) USING parquet;
INSERT INTO t VALUES ('', '\\', 0);
SELECT split(c0, c1, c2) FROM t;
