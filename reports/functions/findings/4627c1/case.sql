-- trunc: generated code and the interpreter disagree (Spark 4.3.0).
-- columns: trunc(c0, c1)
-- interpreter: NULL
-- generated code: raises CAST_INVALID_INPUT
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('', NULL);
SELECT trunc(c0, c1) FROM t;
