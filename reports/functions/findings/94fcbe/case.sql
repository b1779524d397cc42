-- xpath_int: raises an error that has no class (Spark 4.3.0).
-- expected: raises an error with a class
-- actual: raises org.xml.sax.SAXParseException
SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('a');
SELECT xpath_int(c0, 'sum(a/b)') FROM t;
