-- map: generated code and the interpreter disagree (Spark 4.3.0).
-- columns: map(c0, c1, c2, c3)
-- interpreter: map(0.0F, '', 3.0F, '')
-- generated code: map(-0.0F, '', 3.0F, '')
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 FLOAT, c1 STRING, c2 FLOAT, c3 STRING) USING parquet;
INSERT INTO t VALUES (-0.0F, '', 3.0F, '');
SELECT map(c0, c1, c2, c3) FROM t;
