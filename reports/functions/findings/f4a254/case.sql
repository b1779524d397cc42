-- approx_count_distinct: raises an error that has no class (Spark 4.3.0).
-- columns: approx_count_distinct(c0)
-- expected: raises an error with a class
-- actual: raises scala.MatchError
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 VARIANT) USING parquet;
INSERT INTO t VALUES (parse_json('1'));
SELECT approx_count_distinct(c0) FROM t;
