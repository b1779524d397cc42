-- make_timestamp_ltz: generated code and the interpreter disagree (Spark 4.3.0).
-- interpreter: raises INVALID_TIMEZONE
-- generated code: NULL
SET spark.sql.ansi.enabled=false;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 INT, c1 INT, c2 INT, c3 INT, c4 INT, c5 DECIMAL(5,3), c6 STRING) USING parquet;
INSERT INTO t VALUES (3, 12, 28, 6, 30, 45.887, 'A');
SELECT make_timestamp_ltz(c0, c1, c2, c3, c4, c5, c6) FROM t;
