-- element_at: says that it is not nullable, yet gives NULL (Spark 4.3.0).
-- columns: (element_at(array(0, 1, -1), c1) IS NULL)
-- expected: true
-- actual: false
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c1 INT) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT (element_at(array(0, 1, -1), c1)) IS NULL FROM t;
