-- Generated code raises where the unoptimized query does not (Spark 4.3.0).
-- columns: REGEXP(s, %SystemDrive%\Users.*)
-- expected: NULL
-- actual: raises java.util.regex.PatternSyntaxException
CREATE TABLE t (s STRING) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT regexp(s, '%SystemDrive%\\Users.*') FROM t;
