-- PushDownPredicates raises where the unoptimized query does not (Spark 4.3.0).
-- columns: b
-- expected: no rows
-- actual: raises INTERNAL_ERROR
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT, b INT, c INT) USING parquet;
CREATE TABLE `u_rows` (a INT, b INT, c INT) USING parquet;
CREATE TEMPORARY VIEW u AS SELECT coalesce(a, 0) AS a, b, c FROM `u_rows`;
SELECT * FROM (SELECT (SELECT count(round(2, -1)) AS a FROM (SELECT * FROM t q7 WHERE ((q7.b = q6.a) AND (q7.a = q6.b))) q8) b FROM (SELECT q3.b AS b, (SELECT sum(q5.a) AS a FROM (SELECT * FROM t q4 WHERE (q3.a >= q4.b)) q5) a FROM t q3) q6) q9 WHERE (NOT EXISTS (SELECT * FROM t q10 WHERE (q10.a = q9.b)));
