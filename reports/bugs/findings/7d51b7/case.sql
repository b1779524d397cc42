-- ReplaceExceptWithFilter gives a wrong result (Spark 4.3.0).
-- columns: a
-- expected: no rows
-- actual: NULL
CREATE TABLE t (a INT, b INT) USING parquet;
INSERT INTO t VALUES (1, NULL);
SELECT b a FROM t EXCEPT SELECT b a FROM t WHERE a = 1;
