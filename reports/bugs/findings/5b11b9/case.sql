-- PropagateEmptyRelation raises where the unoptimized query does not (Spark 4.3.0).
-- columns: c
-- expected: no rows
-- actual: raises INTERNAL_ERROR
SET spark.sql.ansi.enabled=true;
SET spark.sql.optimizer.optimizeOneRowRelationSubquery=false;
CREATE TABLE `t_rows` (a INT, b INT, c INT, d STRING) USING parquet;
CREATE TABLE u (a INT, b INT, c INT, d STRING) USING parquet;
CREATE TEMPORARY VIEW t AS SELECT a, b, coalesce(c, 0) AS c, d FROM `t_rows`;
SELECT q2.c FROM t q2 JOIN LATERAL (SELECT * FROM u q3 WHERE ((q2.b IS NULL AND q3.b IS NULL) OR q3.b = q2.b) AND (q3.c <=> q2.b) AND (q3.d < q3.d) UNION SELECT q5.b, q5.b, q5.c, q5.d FROM t q5);
