-- Spark raises where the query as written does not (Spark 4.3.0).
-- expected: no rows
-- actual: raises ARITHMETIC_OVERFLOW
SET spark.sql.ansi.enabled=true;
SET spark.sql.parquet.filterPushdown=false;
CREATE TABLE t (a INT, f FLOAT, p BOOLEAN, q BOOLEAN) USING parquet;
INSERT INTO t VALUES (1, NULL, NULL, NULL);
SELECT f FROM t WHERE q <= q <= IF(a + 2147483647 > 1, '', p);
