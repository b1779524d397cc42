-- str_to_map: raises an error that has no class (Spark 4.3.0).
-- expected: raises an error with a class
-- actual: raises java.util.regex.PatternSyntaxException
SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING, c1 STRING, c2 STRING) USING parquet;
INSERT INTO t VALUES ('%', 'a', '{"a":1}');
SELECT str_to_map(c0, c1, c2) FROM t;
