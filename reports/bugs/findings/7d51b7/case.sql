-- ReplaceExceptWithFilter gives a wrong result (Spark 4.3.0).
-- columns: b
-- expected: 0
-- actual: no rows
CREATE TABLE t (a INT, b INT) USING parquet;
INSERT INTO t VALUES (0, NULL);
SELECT a b FROM t EXCEPT SELECT a b FROM t WHERE b = 0;
