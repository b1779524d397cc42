-- approx_top_k_combine: raises an error that has no class (Spark 4.3.0).
-- columns: approx_top_k_estimate(approx_top_k_combine(c0, 10000), 5)
-- expected: raises an error with a class
-- actual: raises java.lang.NullPointerException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRUCT<`sketch`: BINARY, `maxItemsTracked`: INT, `itemDataType`: INT, `itemDataTypeDDL`: STRING>) USING parquet;
INSERT INTO t VALUES (named_struct('sketch', CAST(NULL AS BINARY), 'maxItemsTracked', 0, 'itemDataType', CAST(NULL AS INT), 'itemDataTypeDDL', 'm INT'));
SELECT approx_top_k_estimate(approx_top_k_combine(c0, 10000), 5) FROM t;
