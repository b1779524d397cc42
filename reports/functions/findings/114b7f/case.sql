-- collate: its sql does not parse back to the same call (Spark 4.3.0).
-- columns: collate(c0, UTF8_LCASE)
-- expected: ''
-- actual: raises UNRESOLVED_COLUMN.WITH_SUGGESTION
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('');
SELECT collate(c0, UTF8_LCASE) FROM t;
