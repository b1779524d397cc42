-- uniform: says that it is not nullable, yet gives NULL (Spark 4.3.0).
SET spark.sql.ansi.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c INT) USING parquet;
INSERT INTO t VALUES (0);
SELECT (uniform(CAST(NULL AS INT), 20, 0)) IS NULL FROM t;
