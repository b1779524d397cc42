-- str_to_map: raises an error that has no class (Spark 4.3.0).
-- columns: str_to_map(c0, c1, c2)
-- expected: raises an error with a class
-- actual: raises java.util.regex.PatternSyntaxException
CREATE TABLE t (c0 STRING, c1 STRING, c2 STRING) USING parquet;
INSERT INTO t VALUES ('%', 'a', '{"a":1}');
SELECT str_to_map(c0, c1, c2) FROM t;
