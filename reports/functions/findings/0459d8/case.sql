-- from_xml: its sql does not parse back to the same call (Spark 4.3.0).
-- columns: from_xml(c0)
-- expected: NULL
-- actual: raises WRONG_NUM_ARGS.WITHOUT_SUGGESTION
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT from_xml(c0) FROM t;
