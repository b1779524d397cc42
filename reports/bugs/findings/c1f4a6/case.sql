-- SimplifyExtractValueOps evaluates a nondeterministic expression more often than written (Spark 4.3.0).
-- expected: NULL, NULL, 0 (draws: 3)
-- actual: NULL, NULL, NULL (draws: 5)
SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (su STRUCT<x: INT, y: STRING>) USING parquet;
INSERT INTO t VALUES (CAST(NULL AS STRUCT<x: INT, y: STRING>)), (CAST(NULL AS STRUCT<x: INT, y: STRING>)), (CAST(NULL AS STRUCT<x: INT, y: STRING>));
SELECT map(1, su.y, 2, 0)[monotonically_increasing_id()] FROM t;
