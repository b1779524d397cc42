-- PropagateEmptyRelation raises where the unoptimized query does not (Spark 4.3.0).
-- columns: a, b, c, d
-- expected: no rows
-- actual: raises INTERNAL_ERROR
SET spark.sql.session.timeZone=UTC;
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a STRING COLLATE UTF8_LCASE, b STRING COLLATE UTF8_LCASE, c STRING COLLATE UTF8_LCASE, d TIMESTAMP_NTZ) USING parquet;
CREATE TABLE u (a STRING COLLATE UTF8_LCASE, b STRING COLLATE UTF8_LCASE, c STRING COLLATE UTF8_LCASE, d TIMESTAMP_NTZ) USING parquet;
SELECT * FROM t q1 WHERE (NOT EXISTS (SELECT q6.b, q6.b FROM (SELECT * FROM u q2 WHERE ((q2.d <=> q1.d) AND ((q1.d IS NULL AND q2.d IS NULL) OR q2.d = q1.d) AND (ascii(('')) = 97))) q6 UNION SELECT q7.c, q7.a FROM u q7));
