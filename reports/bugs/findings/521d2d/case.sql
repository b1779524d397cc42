-- ConstantFolding raises where the unoptimized query does not (Spark 4.3.0).
-- columns: months_between(, , true)
-- expected: no rows
-- actual: raises CAST_INVALID_INPUT
SET spark.sql.session.timeZone=UTC;
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT) USING parquet;
SELECT months_between('', '') FROM t;
