-- levenshtein: generated code and the interpreter disagree (Spark 4.3.0).
-- interpreter: -1
-- generated code: NULL
SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 STRING, c1 STRING, c2 INT) USING parquet;
INSERT INTO t VALUES ('kitten', '1', NULL);
SELECT levenshtein(c0, c1, c2) FROM t;
