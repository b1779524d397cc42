-- to_variant_object: raises an error that has no class (Spark 4.3.0).
-- columns: to_variant_object(c0)
-- expected: raises an error with a class
-- actual: raises scala.MatchError
SET spark.sql.timeType.enabled=true;
SET spark.sql.ansi.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRUCT<a: TIME(6), b: TIME(6)>) USING parquet;
INSERT INTO t VALUES (named_struct('a', CAST('00:00:00' AS TIME(6)), 'b', CAST(NULL AS TIME(6))));
SELECT to_variant_object(c0) FROM t;
