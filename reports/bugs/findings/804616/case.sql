-- RewritePredicateSubquery gives a wrong result (Spark 4.3.0).
-- columns: (3 IN (listquery()))
-- expected: NULL
-- actual: false
CREATE TABLE u (c2 INT) USING parquet;
INSERT INTO u VALUES (NULL);
SELECT 3 IN (SELECT * FROM u) FROM u;
