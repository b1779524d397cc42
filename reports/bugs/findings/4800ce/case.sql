-- RewriteWithExpression raises where the unoptimized query does not (Spark 4.3.0).
-- columns: ((b = 0) OR between((6 / b), 1, 0))
-- expected: true
-- actual: raises DIVIDE_BY_ZERO
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (b INT) USING parquet;
INSERT INTO t VALUES (0);
SELECT b = 0 OR 6 / b BETWEEN 1 AND 0 FROM t;
