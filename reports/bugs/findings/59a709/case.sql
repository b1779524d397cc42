-- PushDownPredicates raises where the unoptimized query does not (Spark 4.3.0).
-- columns: 1
-- before the step: no rows
-- after the step: raises INVALID_PARAMETER_VALUE.HMAC_ALGORITHM
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (s STRING) USING parquet;
INSERT INTO t VALUES ('');
CREATE TABLE u (a2 INT) USING parquet;
SELECT 1 FROM t JOIN u ON s IN (hmac(s, s, 0));
