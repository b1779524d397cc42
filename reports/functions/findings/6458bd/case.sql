-- approx_top_k_estimate: raises an error that has no class (Spark 4.3.0).
-- columns: approx_top_k_estimate(c0, 5)
-- expected: raises an error with a class
-- actual: raises java.lang.NullPointerException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRUCT<`sketch`: BINARY, `maxItemsTracked`: INT, `itemDataType`: INT, `itemDataTypeDDL`: STRING>) USING parquet;
INSERT INTO t VALUES (CAST(NULL AS STRUCT<`sketch`: BINARY, `maxItemsTracked`: INT, `itemDataType`: INT, `itemDataTypeDDL`: STRING>));
SELECT approx_top_k_estimate(c0) FROM t;
