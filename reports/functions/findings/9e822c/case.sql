-- timestamp: generated code and the interpreter disagree (Spark 4.3.0).
-- columns: c0
-- interpreter: CAST(timestamp_micros(-2537764290115403776L) AS TIMESTAMP)
-- generated code: CAST(timestamp_micros(-2537764290115403777L) AS TIMESTAMP)
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 DECIMAL(38,18)) USING parquet;
INSERT INTO t VALUES (CAST(99999999999999999999.999999999999999999 AS DECIMAL(38,18)));
SELECT timestamp(c0) FROM t;
