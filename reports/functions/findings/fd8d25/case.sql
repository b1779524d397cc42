-- approx_top_k: does not compare -0.0 or NaN as SQL does (Spark 4.3.0).
-- columns: approx_top_k(c0, 10, 100)
-- expected: array(named_struct('item', 0.0F, 'count', 2))
-- actual: array(named_struct('item', 0.0F, 'count', 1), named_struct('item', -0.0F, 'count', 1))
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 FLOAT) USING parquet;
INSERT INTO t VALUES (-0.0F), (0.0F);
SELECT approx_top_k(c0, 10, 100) FROM t;
