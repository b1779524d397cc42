-- map_from_entries: one row changes the answer for another (Spark 4.3.0).
-- columns: try_to_binary(map_from_entries(c0), utf-8)
-- expected: NULL, '{-2147483648 ->  }'
-- actual: NULL, '{-1 -> b, -2147483648 ->  }'
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 ARRAY<STRUCT<`col1`: INT, `col2`: STRING>>) USING parquet;
INSERT INTO t VALUES (array(named_struct('col1', -1, 'col2', 'b'), named_struct('col1', -1, 'col2', 'b'))), (array(named_struct('col1', -2147483648, 'col2', ' ')));
SELECT string(try_to_binary(string(map_from_entries(c0)), 'utf-8')) FROM t;
