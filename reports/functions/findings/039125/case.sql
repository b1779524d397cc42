-- sequence: raises an error that has no class (Spark 4.3.0).
-- columns: sequence(c0, c1, c2)
-- expected: raises an error with a class
-- actual: raises java.lang.IllegalArgumentException
SET spark.sql.ansi.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 TINYINT, c1 TINYINT, c2 TINYINT) USING parquet;
INSERT INTO t VALUES (3, 2, 3);
SELECT sequence(c0, c1, c2) FROM t;
