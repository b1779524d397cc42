-- try_to_number: keeps state from row to row, and does not say that it is stateful (Spark 4.3.0).
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('454');
SELECT try_to_number(c0, '999') FROM t;
