-- OptimizeCsvJsonExprs gives a wrong result (Spark 4.3.0).
-- columns: named_struct(x, from_json(v).x, y, from_json(v).y)
-- expected: named_struct('x', NULL, 'y', NULL)
-- actual: raises java.lang.NullPointerException
CREATE TABLE t (v STRING) USING parquet;
INSERT INTO t VALUES ('');
SELECT named_struct('x', from_json(v, 'x INT,y STRING, z INT').x, 'y', from_json(v, 'x INT,y STRING, z INT').y) FROM t;
