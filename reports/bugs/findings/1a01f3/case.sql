-- SimplifyExtractValueOps evaluates a nondeterministic expression too often (Spark 4.3.0).
-- columns: map(1, su.y, 2, 0)[monotonically_increasing_id()]
-- expected: NULL, NULL, 0 (nondeterministic evaluations: 3)
-- actual: NULL, NULL, NULL (nondeterministic evaluations: 5)
SET spark.sql.leafNodeDefaultParallelism=1;
CREATE TABLE t (su STRUCT<x: INT, y: STRING>) USING parquet;
INSERT INTO t VALUES (CAST(NULL AS STRUCT<x: INT, y: STRING>)), (CAST(NULL AS STRUCT<x: INT, y: STRING>)), (CAST(NULL AS STRUCT<x: INT, y: STRING>));
SELECT map(1, su.y, 2, 0)[monotonically_increasing_id()] FROM t;
