-- Generated code raises where the unoptimized query does not (Spark 4.3.0).
-- columns: a, b, c, d
-- expected: no rows
-- actual: raises CAST_INVALID_INPUT
SET spark.sql.session.timeZone=UTC;
SET spark.sql.ansi.enabled=true;
SET spark.sql.adaptive.enabled=false;
CREATE TABLE `t_rows` (a TIMESTAMP, b TIMESTAMP, c TIMESTAMP, d STRING) USING parquet;
CREATE TABLE `u_rows` (a TIMESTAMP, b TIMESTAMP, c TIMESTAMP, d STRING) USING parquet;
INSERT INTO `u_rows` VALUES (TIMESTAMP '1970-01-02 00:00:00Z', TIMESTAMP '1970-01-01 00:00:00Z', TIMESTAMP '1970-01-01 00:00:00Z', '');
CREATE TEMPORARY VIEW t AS SELECT coalesce(a, TIMESTAMP '1970-01-01 00:00:00Z') AS a, b, c, d FROM `t_rows`;
CREATE TEMPORARY VIEW u AS SELECT coalesce(a, TIMESTAMP '1970-01-01 00:00:00Z') AS a, coalesce(b, TIMESTAMP '1970-01-01 00:00:00Z') AS b, coalesce(c, TIMESTAMP '1970-01-01 00:00:00Z') AS c, d FROM `u_rows`;
SELECT * FROM t q2 WHERE (2.0D > (SELECT IF((CAST(regr_syy(q4.d, q4.d) FILTER (WHERE (q4.a = q4.c)) AS STRING) = '0.0'), 3.0D, NULL) a FROM (SELECT * FROM u q3 WHERE (q3.d = q2.d)) q4));
