-- xpath: raises an error that has no class (Spark 4.3.0).
-- columns: xpath(c0, a/b/text())
-- expected: raises an error with a class
-- actual: raises org.xml.sax.SAXParseException
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('A');
SELECT xpath(c0,'a/b/text()') FROM t;
