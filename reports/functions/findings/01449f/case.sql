-- make_timestamp_ltz: generated code and the interpreter disagree (Spark 4.3.0).
-- columns: make_timestamp_ltz(c0, c1, c2, c3, c4, c5, c6)
-- interpreter: raises INVALID_TIMEZONE
-- generated code: NULL
SET spark.sql.ansi.enabled=false;
CREATE TABLE t (c0 INT, c1 INT, c2 INT, c3 INT, c4 INT, c5 DECIMAL(16,6), c6 STRING) USING parquet;
INSERT INTO t VALUES (0, 0, 1, 6, 0, 0.000000, '');
SELECT make_timestamp_ltz(c0, c1, c2, c3, c4, c5, c6) FROM t;
