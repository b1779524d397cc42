-- hll_sketch_estimate: raises an error that has no class (Spark 4.3.0).
-- columns: hll_sketch_estimate(c0)
-- expected: raises an error with a class
-- actual: raises org.apache.datasketches.memory.MemoryBoundsException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 BINARY) USING parquet;
INSERT INTO t VALUES (X'0201030003082bf2');
SELECT hll_sketch_estimate(c0) FROM t;
