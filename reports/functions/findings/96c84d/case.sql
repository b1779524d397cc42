-- regexp: raises an error that has no class (Spark 4.3.0).
-- columns: REGEXP(c0, c1)
-- expected: raises an error with a class
-- actual: raises java.util.regex.PatternSyntaxException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('', '\\');
SELECT regexp(c0, c1) FROM t;
