-- last: its sql does not parse back to the same call (Spark 4.3.0).
-- columns: last(c0)
-- expected: 5
-- actual: NULL
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 INT) USING parquet;
INSERT INTO t VALUES (10), (5), (NULL);
SELECT last(c0) FROM t;
