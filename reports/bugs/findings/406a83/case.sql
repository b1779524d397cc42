-- ReorderAssociativeOperator raises where the query as written does not (Spark 4.3.0).
-- expected: no rows
-- actual: raises BINARY_ARITHMETIC_OVERFLOW
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (p BOOLEAN, y TINYINT, z TINYINT) USING parquet;
INSERT INTO t VALUES (NULL, -1, NULL);
CREATE TABLE u (p2 BOOLEAN, y2 TINYINT) USING parquet;
INSERT INTO u VALUES (NULL, -128);
SELECT z FROM t JOIN u ON 1Y * try_multiply(y, y2) = 0 AND coalesce(p2, p);
