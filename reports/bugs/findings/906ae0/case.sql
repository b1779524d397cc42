-- ReorderAssociativeOperator raises where the query as written does not (Spark 4.3.0).
-- expected: NULL
-- actual: raises ARITHMETIC_OVERFLOW
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (b INT) USING parquet;
INSERT INTO t VALUES (2147483647);
SELECT try_add(6, b) + 0 FROM t;
