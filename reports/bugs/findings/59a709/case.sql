-- PushDownPredicates raises where the unoptimized query does not (Spark 4.3.0).
-- columns: 1
-- expected: no rows
-- actual: raises DIVIDE_BY_ZERO
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (NULL);
CREATE TABLE u (a2 INT) USING parquet;
SELECT 1 FROM t JOIN u ON 0 / 0 BETWEEN 0 AND 0;
