-- RewriteWithExpression evaluates a nondeterministic expression more often than written (Spark 4.3.0).
-- expected: false (draws: 0)
-- actual: false (draws: 1)
SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (0);
SELECT 1 < a AND nullif(rand(1) < a, true) FROM t;
