-- xpath: raises an error that has no class (Spark 4.3.0).
-- columns: xpath(c0, \)
-- expected: raises an error with a class
-- actual: raises javax.xml.transform.TransformerException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('b');
SELECT xpath(c0,'\\') FROM t;
