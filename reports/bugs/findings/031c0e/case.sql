-- ReorderAssociativeOperator gives a wrong result (Spark 4.3.0).
-- columns: (try_add(a1, 3) + 1)
-- expected: NULL
-- actual: -2147483645
SET spark.sql.ansi.enabled=false;
CREATE TABLE t (a1 INT) USING parquet;
INSERT INTO t VALUES (2147483647);
SELECT try_add(a1, 3) + 1 FROM t;
