-- RewriteWithExpression evaluates a nondeterministic expression more often than written (Spark 4.3.0).
-- expected: NULL (draws: 1)
-- actual: NULL (draws: 2)
SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.ansi.enabled=false;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT CASE WHEN true THEN uuid() BETWEEN 0 AND 0 END FROM t;
