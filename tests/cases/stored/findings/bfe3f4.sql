-- RewriteWithExpression evaluates a nondeterministic expression more often than written (Spark 4.3.0).
-- expected: false, true, false (draws: 3)
-- actual: false, true, true (draws: 5)
SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (NULL), (NULL), (NULL);
SELECT IF(true, monotonically_increasing_id() BETWEEN 1 AND 1, '') FROM t;
