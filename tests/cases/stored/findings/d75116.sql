-- Spark gives different results in generated code and in the interpreter (Spark 4.3.0).
-- interpreter: -1
-- generated code: NULL
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (s STRING, k INT) USING parquet;
INSERT INTO t VALUES ('', NULL);
SELECT levenshtein(s, 0, k) FROM t;
