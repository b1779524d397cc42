-- format_string: raises an error that has no class (Spark 4.3.0).
-- columns: format_string(c0, c1, c2)
-- expected: raises an error with a class
-- actual: raises java.util.IllegalFormatConversionException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING, c1 DECIMAL(38,0), c2 STRING) USING parquet;
INSERT INTO t VALUES ('%d', CAST(2 AS DECIMAL(38,0)), NULL);
SELECT format_string(c0, c1, c2) FROM t;
