-- to_xml: raises an error that has no class (Spark 4.3.0).
-- columns: to_xml(c0)
-- expected: raises an error with a class
-- actual: raises javax.xml.stream.XMLStreamException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRUCT<`time`: MAP<INT, STRING>>) USING parquet;
INSERT INTO t VALUES (named_struct('time', map(0, '')));
SELECT to_xml(c0, map('timestampFormat', 'dd/MM/yyyy')) FROM t;
