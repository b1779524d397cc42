-- PushDownLeftSemiAntiJoin evaluates a nondeterministic expression too often (Spark 4.3.0).
-- columns: b, a, c
-- before the step: no rows (nondeterministic evaluations: 4)
-- after the step: no rows (nondeterministic evaluations: 6)
SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.ansi.enabled=false;
CREATE TABLE t (a INT, b INT, c INT, d DOUBLE) USING parquet;
INSERT INTO t VALUES (NULL, NULL, NULL, NULL);
WITH wq9 (WITH wq2 AS (SELECT * FROM t q1 WHERE (spark_partition_id() >= 0)) SELECT q6.a AS a, q6.c AS b FROM (SELECT * FROM wq2 q4 WHERE (CAST(q4.d AS STRING) = '0.0')) q6 UNION ALL SELECT q5.a AS a, q5.a AS b FROM (SELECT * FROM wq2 q3 WHERE (q3.a <=> -187707236)) q5) SELECT q11.b AS b, q11.a AS a, q11.b AS c FROM wq9 q11 EXCEPT SELECT q12.a AS a, q12.b AS b, q12.a AS c FROM (SELECT * FROM wq9 q10) q12;
