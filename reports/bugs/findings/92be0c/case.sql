-- Spark raises where the query as written does not (Spark 4.3.0).
-- expected: NULL
-- actual: raises java.util.regex.PatternSyntaxException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (s STRING) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT regexp(s, '%SystemDrive%\\Users.*') FROM t;
