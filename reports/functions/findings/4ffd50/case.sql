-- java_method: raises an error that has no class (Spark 4.3.0).
-- columns: java_method(java.util.UUID, fromString, c2)
-- expected: raises an error with a class
-- actual: raises java.lang.NullPointerException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c2 STRING) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT java_method('java.util.UUID', 'fromString', c2) FROM t;
