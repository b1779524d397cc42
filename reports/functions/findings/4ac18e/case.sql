-- try_make_timestamp: its sql does not parse back to the same call (Spark 4.3.0).
-- columns: try_make_timestamp(c0, c1, c2, c3, c4, c5)
-- expected: TIMESTAMP '2014-12-28 05:30:45.887000Z'
-- actual: TIMESTAMP '2014-12-28 06:30:45.887000Z'
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 INT, c1 INT, c2 INT, c3 INT, c4 INT, c5 DECIMAL(16,6), c6 STRING) USING parquet;
INSERT INTO t VALUES (2014, 12, 28, 6, 30, 45.887000, 'CET');
SELECT try_make_timestamp(c0, c1, c2, c3, c4, c5) FROM t;
