-- ConstantFolding raises where the unoptimized query does not (Spark 4.3.0).
-- columns: round(-9223372036854775808, -1)
-- expected: no rows
-- actual: raises ARITHMETIC_OVERFLOW
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a STRING) USING parquet;
SELECT round(-9223372036854775808L, -1) FROM t;
