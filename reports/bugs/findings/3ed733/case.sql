-- RewriteWithExpression evaluates a nondeterministic expression too often (Spark 4.3.0).
-- columns: CASE WHEN false THEN 0 WHEN (nullif(rand(6), 5) <= a) THEN 0 END
-- expected: NULL (nondeterministic evaluations: 1)
-- actual: NULL (nondeterministic evaluations: 2)
SET spark.sql.leafNodeDefaultParallelism=1;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT CASE WHEN false THEN 0 WHEN nullif(rand(6), 5) <= a THEN 0 END FROM t;
