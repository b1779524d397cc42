-- ConstantPropagation gives a wrong result (Spark 4.3.0).
-- columns: 1
-- expected: no rows
-- actual: 1
CREATE TABLE t (f FLOAT) USING parquet;
INSERT INTO t VALUES (-0.0F);
SELECT 1 FROM t WHERE f = 0 AND CAST(f AS STRING) = CAST(0F AS STRING);
