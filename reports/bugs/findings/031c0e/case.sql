-- ReorderAssociativeOperator gives a wrong result (Spark 4.3.0).
-- expected: NULL
-- actual: 2147483647
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (b INT) USING parquet;
INSERT INTO t VALUES (2147483642);
SELECT try_add(6, b) + -1 FROM t;
