-- datepart: its sql does not parse back to the same call (Spark 4.3.0).
-- columns: datepart(doy FROM c1)
-- expected: 365
-- actual: raises PARSE_SYNTAX_ERROR
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c1 DATE) USING parquet;
INSERT INTO t VALUES (DATE '1969-12-31');
SELECT datepart('doy' FROM c1) FROM t;
