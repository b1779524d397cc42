-- ReorderAssociativeOperator gives a wrong result (Spark 4.3.0).
-- expected: NULL
-- actual: -2147483647
SET spark.sql.ansi.enabled=false;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (2147483647);
SELECT try_add(a, 1) + 1 FROM t;
