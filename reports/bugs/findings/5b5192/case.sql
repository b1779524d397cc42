-- ConstantPropagation raises where the query as written does not (Spark 4.3.0).
-- expected: no rows
-- actual: raises REMAINDER_BY_ZERO
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT 1 FROM (SELECT a r1 FROM t) WHERE r1 = 0 AND pmod(r1, 0) >= 0;
