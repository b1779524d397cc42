-- ReorderAssociativeOperator gives a wrong result (Spark 4.3.0).
-- columns: (try_add(6, b) + -1)
-- expected: NULL
-- actual: 2147483647
CREATE TABLE t (b INT) USING parquet;
INSERT INTO t VALUES (2147483642);
SELECT try_add(6, b) + -1 FROM t;
