-- levenshtein: declares null-intolerance, yet gives a value for a NULL argument (Spark 4.3.0).
-- columns: levenshtein(c0, c1, c2)
-- expected: NULL
-- actual: 0
SET spark.sql.ansi.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING COLLATE UTF8_LCASE, c1 STRING COLLATE UTF8_LCASE, c2 INT) USING parquet;
INSERT INTO t VALUES ('', '', NULL);
SELECT levenshtein(c0, c1, c2) FROM t;
