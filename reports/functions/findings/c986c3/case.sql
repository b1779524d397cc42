-- from_csv: one row changes the answer for another (Spark 4.3.0).
-- columns: from_csv(c0)
-- expected: named_struct('time', TIMESTAMP '2015-08-26 00:00:00Z')
-- actual: named_struct('time', NULL)
SET spark.sql.timeType.enabled=true;
SET spark.sql.ansi.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE `t_rows` (c0 STRING) USING parquet;
INSERT INTO `t_rows` VALUES ('26/08/2015'), (' = (');
CREATE TEMPORARY VIEW t AS SELECT coalesce(c0, '') AS c0 FROM `t_rows`;
SELECT from_csv(c0, 'time Timestamp', map('timestampFormat', 'dd/MM/yyyy')) FROM t;
