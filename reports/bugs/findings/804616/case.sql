-- RewritePredicateSubquery gives a wrong result (Spark 4.3.0).
-- expected: NULL
-- actual: false
SET spark.sql.ansi.enabled=true;
CREATE TABLE u (a2 INT) USING parquet;
INSERT INTO u VALUES (NULL);
SELECT 0 IN (SELECT * FROM u) FROM u;
