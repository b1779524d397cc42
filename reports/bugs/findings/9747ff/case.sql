-- ConstantPropagation gives a wrong result (Spark 4.3.0).
-- columns: p
-- expected: NULL
-- actual: no rows
CREATE TABLE t (d DOUBLE, p BOOLEAN) USING parquet;
INSERT INTO t VALUES (-0.0D, NULL);
SELECT p FROM t WHERE d = 0 AND CAST(d AS STRING) <> CAST(0D AS STRING);
