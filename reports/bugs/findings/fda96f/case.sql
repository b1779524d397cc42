-- Generated code evaluates a nondeterministic expression too often (Spark 4.3.0).
-- columns: a, b, c
-- expected: (NULL, NULL, NULL) (nondeterministic evaluations: 0)
-- actual: (NULL, NULL, NULL) (nondeterministic evaluations: 1)
SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.ansi.enabled=false;
SET spark.sql.parquet.filterPushdown=false;
CREATE TABLE `t_rows` (a STRING COLLATE UTF8_LCASE, b STRING COLLATE UTF8_LCASE, c STRING COLLATE UTF8_LCASE) USING parquet;
CREATE TABLE u (a STRING COLLATE UTF8_LCASE, b STRING COLLATE UTF8_LCASE, c STRING COLLATE UTF8_LCASE) USING parquet;
INSERT INTO u VALUES (NULL, NULL, NULL);
CREATE TEMPORARY VIEW t AS SELECT a, coalesce(b, ('' COLLATE UTF8_LCASE)) AS b, coalesce(c, ('' COLLATE UTF8_LCASE)) AS c FROM `t_rows`;
SELECT q6.a AS a, q6.b AS b, q6.c AS c FROM (SELECT * FROM u q1 WHERE (((q1.c IS NOT NULL) AND (q1.b IS NOT NULL)) AND (monotonically_increasing_id() % 2 = 0))) q2 LEFT JOIN t q3 ON ((q2.b <> q3.c) AND (NOT EXISTS (SELECT * FROM t q4 WHERE (q4.b <> q2.a)))) FULL JOIN u q6 ON ((coalesce(q2.c, q2.c) = coalesce(q6.b, q6.b)) OR (q3.a <= q6.a));
