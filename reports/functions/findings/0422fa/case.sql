-- approx_top_k_combine: does not pass over a NULL (Spark 4.3.0).
-- columns: approx_top_k_estimate(approx_top_k_combine(c0, 10000), 5)
-- expected: array()
-- actual: raises java.lang.NullPointerException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRUCT<`sketch`: BINARY, `maxItemsTracked`: INT, `itemDataType`: INT, `itemDataTypeDDL`: STRING>) USING parquet;
INSERT INTO t VALUES (CAST(NULL AS STRUCT<`sketch`: BINARY, `maxItemsTracked`: INT, `itemDataType`: INT, `itemDataTypeDDL`: STRING>));
SELECT approx_top_k_estimate(approx_top_k_combine(c0, 10000), 5) FROM t;
