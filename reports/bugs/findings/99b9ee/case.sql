-- PushProjectionThroughUnion raises where the unoptimized query does not (Spark 4.3.0).
-- columns: exists(c)
-- expected: no rows
-- actual: raises java.util.NoSuchElementException
SET spark.sql.ansi.enabled=false;
CREATE TABLE t (a INT, b INT, c INT, d DECIMAL(5,2)) USING parquet;
CREATE TABLE `u_rows` (a INT, b INT, c INT, d DECIMAL(5,2)) USING parquet;
CREATE TEMPORARY VIEW u AS SELECT coalesce(a, 0) AS a, b, c, d FROM `u_rows`;
SELECT EXISTS (SELECT * FROM u q7 WHERE a <= q6.c) FROM (SELECT c a, q4.c b, 3 c FROM u q4 UNION ALL SELECT q1.d, q1.b, q1.b FROM t q1) q6;
