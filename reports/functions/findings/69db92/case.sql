-- try_make_timestamp: generated code and the interpreter disagree (Spark 4.3.0).
-- interpreter: raises INVALID_TIMEZONE
-- generated code: NULL
SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 INT, c1 INT, c2 INT, c3 INT, c4 INT, c5 DECIMAL(5,3), c6 STRING) USING parquet;
INSERT INTO t VALUES (5, 6, 127, 6, 15, 45.887, '1');
SELECT try_make_timestamp(c0, c1, c2, c3, c4, c5, c6) FROM t;
