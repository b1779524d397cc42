-- nullifzero: evaluates an argument more than once (Spark 4.3.0).
-- columns: nullifzero((IF((rand(0) < 0.5), c0, c0)))
-- expected: 1 (nondeterministic evaluations: 1)
-- actual: 1 (nondeterministic evaluations: 2)
SET spark.sql.ansi.enabled=true;
SET spark.sql.leafNodeDefaultParallelism=1;
CREATE TABLE t (c0 INT) USING parquet;
INSERT INTO t VALUES (1);
SELECT nullifzero(IF(rand(0) < 0.5, c0, c0)) FROM t;
