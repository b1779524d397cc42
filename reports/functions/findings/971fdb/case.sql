-- format_string: says that it is deterministic, yet gives another result for the same row (Spark 4.3.0).
-- columns: format_string(c0, c1, c2)
-- expected: '[B@1449d43b'
-- actual: '[B@34df308b'
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING, c1 BINARY, c2 STRING) USING parquet;
INSERT INTO t VALUES ('%s', X'', '');
SELECT format_string(c0, c1, c2) FROM t;
