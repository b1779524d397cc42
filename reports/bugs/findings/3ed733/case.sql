-- RewriteWithExpression evaluates a nondeterministic expression too often (Spark 4.3.0).
-- columns: CASE WHEN true THEN between(uniform(0, 3, 1), 1, 1) END
-- expected: true (nondeterministic evaluations: 1)
-- actual: true (nondeterministic evaluations: 2)
SET spark.sql.leafNodeDefaultParallelism=1;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT CASE WHEN true THEN uniform(0, 3, 1) BETWEEN 1 AND 1 END FROM t;
