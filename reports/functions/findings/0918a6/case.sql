-- tuple_sketch_agg_double: gives a wrong result for no rows (Spark 4.3.0).
-- columns: scalarsubquery(id)
-- expected: 0.0D
-- actual: NULL
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 INT, c1 DOUBLE, g INT) USING parquet;
SELECT (SELECT tuple_sketch_estimate_double(tuple_sketch_agg_double(c0, c1, 12, 'sum')) FROM t WHERE g = id) FROM range(1);
