-- RewriteWithExpression evaluates a nondeterministic expression too often (Spark 4.3.0).
-- columns: (p OR between(randstr(1), p, p))
-- expected: true (nondeterministic evaluations: 0)
-- actual: true (nondeterministic evaluations: 1)
SET spark.sql.leafNodeDefaultParallelism=1;
CREATE TABLE t (p BOOLEAN) USING parquet;
INSERT INTO t VALUES (true);
SELECT p OR randstr(1) BETWEEN p AND p FROM t;
