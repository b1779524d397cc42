-- InferFiltersFromConstraints raises where the unoptimized query does not (Spark 4.3.0).
-- columns: a, b, max((3 <= scalarsubquery(b, c)))
-- expected: no rows
-- actual: raises USER_RAISED_EXCEPTION
SET spark.sql.ansi.enabled=false;
CREATE TABLE t (a INT, b INT, c INT) USING parquet;
CREATE TABLE u (a INT, b INT, c INT) USING parquet;
INSERT INTO u VALUES (-1, -1, NULL), (NULL, 2, -1);
SELECT q1.a AS a, IF(false, q1.b, raise_error('boom')) b, max((3L <= (SELECT count(DISTINCT q6.b) FROM (SELECT q5.a AS a, q5.b AS b FROM u q5 WHERE ((q5.a = IF(false, q1.b, raise_error('boom'))) AND (q1.c IS NOT NULL))) q6))) FROM t q1 GROUP BY 1, 2;
