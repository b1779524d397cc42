-- levenshtein: declares null-intolerance, yet gives a value for a NULL argument (Spark 4.3.0).
-- columns: levenshtein(c0, c1, c2)
-- expected: NULL
-- actual: -1
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING, c1 STRING, c2 INT) USING parquet;
INSERT INTO t VALUES ('kitten', '1', NULL);
SELECT levenshtein(c0, c1, c2) FROM t;
