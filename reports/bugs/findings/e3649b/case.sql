-- RewriteWithExpression raises where the query as written does not (Spark 4.3.0).
-- expected: true
-- actual: raises DIVIDE_BY_ZERO
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (b INT) USING parquet;
INSERT INTO t VALUES (0);
SELECT b = 0 OR 6 / b BETWEEN 1 AND 0 FROM t;
