-- ConstantPropagation raises where the unoptimized query does not (Spark 4.3.0).
-- columns: 1
-- expected: no rows
-- actual: raises REMAINDER_BY_ZERO
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT 1 FROM (SELECT a r1 FROM t) WHERE r1 = 0 AND pmod(r1, 0) >= 0;
