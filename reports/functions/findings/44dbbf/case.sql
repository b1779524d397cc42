-- decode: evaluates an argument more than once (Spark 4.3.0).
-- columns: decode((IF((rand(0) < 0.5), c0, c0)), (IF((rand(1) < 0.5), c1, c1)), (IF((rand(2) < 0.5), c2, c2)), (IF((rand(3) < 0.5), c3, c3)), (IF((rand(4) < 0.5), c4, c4)), (IF((rand(5) < 0.5), c5, c5)), (IF((rand(6) < 0.5), c6, c6)), (IF((rand(7) < 0.5), c7, c7)), (IF((rand(8) < 0.5), c8, c8)))
-- expected: NULL (nondeterministic evaluations: 5)
-- actual: NULL (nondeterministic evaluations: 8)
SET spark.sql.leafNodeDefaultParallelism=1;
CREATE TABLE t (c0 INT, c1 INT, c2 STRING, c3 INT, c4 STRING, c5 INT, c6 STRING, c7 INT, c8 STRING) USING parquet;
INSERT INTO t VALUES (6, 1, 'Southlake', 3, '1', -129, 'New Jersey', 4, 'A');
SELECT decode(IF(rand(0) < 0.5, c0, c0), IF(rand(1) < 0.5, c1, c1), IF(rand(2) < 0.5, c2, c2), IF(rand(3) < 0.5, c3, c3), IF(rand(4) < 0.5, c4, c4), IF(rand(5) < 0.5, c5, c5), IF(rand(6) < 0.5, c6, c6), IF(rand(7) < 0.5, c7, c7), IF(rand(8) < 0.5, c8, c8)) FROM t;
