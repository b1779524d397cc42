-- RewritePredicateSubquery gives a wrong result (Spark 4.3.0).
-- columns: (b IN (listquery()))
-- expected: NULL
-- actual: false
CREATE TABLE t (b INT) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT b IN (SELECT 1 FROM t) FROM t;
