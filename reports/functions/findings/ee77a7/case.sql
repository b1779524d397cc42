-- right: evaluates an argument more than once (Spark 4.3.0).
-- columns: right((IF((rand(0) < 0.5), c0, c0)), (IF((rand(1) < 0.5), c1, c1)))
-- expected: '' (nondeterministic evaluations: 2)
-- actual: '' (nondeterministic evaluations: 4)
SET spark.sql.ansi.enabled=true;
SET spark.sql.leafNodeDefaultParallelism=1;
CREATE TABLE t (c0 STRING, c1 INT) USING parquet;
INSERT INTO t VALUES ('', 3);
SELECT right(IF(rand(0) < 0.5, c0, c0), IF(rand(1) < 0.5, c1, c1)) FROM t;
