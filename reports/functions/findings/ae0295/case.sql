-- nullifzero: evaluates an argument more than once (Spark 4.3.0).
-- expected: -1 (draws: 1)
-- actual: -1 (draws: 2)
SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.subexpressionElimination.enabled=false;
CREATE TABLE t (c0 INT) USING parquet;
INSERT INTO t VALUES (-1);
SELECT nullifzero(IF(rand(0) < 0.5, c0, c0)) FROM t;
