-- to_xml: one row changes the answer for another (Spark 4.3.0).
-- columns: to_xml(c0)
-- expected: '<ROW>\n    <time></time>\n</ROW>'
-- actual: '<ROW>\n    <time>\n        <ROW>\n            <time></time>\n        </ROW>'
SET spark.sql.timeType.enabled=true;
SET spark.sql.ansi.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRUCT<`time`: BINARY>) USING parquet;
INSERT INTO t VALUES (named_struct('time', X'00')), (named_struct('time', X''));
SELECT string(try_to_binary(string(to_xml(c0, map('timestampFormat', 'dd/MM/yyyy'))), 'utf-8')) FROM t;
