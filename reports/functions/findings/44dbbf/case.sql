-- decode: evaluates an argument more than once (Spark 4.3.0).
-- columns: decode((IF((rand(0) < 0.5), c0, c0)), (IF((rand(1) < 0.5), c1, c1)), (IF((rand(2) < 0.5), c2, c2)), (IF((rand(3) < 0.5), c3, c3)), (IF((rand(4) < 0.5), c4, c4)), (IF((rand(5) < 0.5), c5, c5)), (IF((rand(6) < 0.5), c6, c6)), (IF((rand(7) < 0.5), c7, c7)), (IF((rand(8) < 0.5), c8, c8)), (IF((rand(9) < 0.5), c9, c9)))
-- expected: '' (nondeterministic evaluations: 4)
-- actual: '' (nondeterministic evaluations: 5)
SET spark.sql.ansi.enabled=true;
SET spark.sql.leafNodeDefaultParallelism=1;
CREATE TABLE t (c0 INT, c1 INT, c2 STRING, c3 INT, c4 STRING, c5 INT, c6 STRING, c7 INT, c8 STRING, c9 STRING) USING parquet;
INSERT INTO t VALUES (2, 1, '', 2, '', 3, '', 0, '', '');
SELECT decode(IF(rand(0) < 0.5, c0, c0), IF(rand(1) < 0.5, c1, c1), IF(rand(2) < 0.5, c2, c2), IF(rand(3) < 0.5, c3, c3), IF(rand(4) < 0.5, c4, c4), IF(rand(5) < 0.5, c5, c5), IF(rand(6) < 0.5, c6, c6), IF(rand(7) < 0.5, c7, c7), IF(rand(8) < 0.5, c8, c8), IF(rand(9) < 0.5, c9, c9)) FROM t;
