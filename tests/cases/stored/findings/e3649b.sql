-- RewriteWithExpression raises where the query as written does not (Spark 4.3.0).
-- expected: false
-- actual: raises DIVIDE_BY_ZERO
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (0);
SELECT a <> 0 AND 6 / a BETWEEN 1 AND 3 FROM t;
