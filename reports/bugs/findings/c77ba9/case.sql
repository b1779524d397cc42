-- SimplifyCaseConversionExpressions gives a wrong result (Spark 4.3.0).
-- expected: 'ss'
-- actual: 'ß'
SET spark.sql.ansi.enabled=false;
CREATE TABLE t (v STRING) USING parquet;
INSERT INTO t VALUES ('ß');
SELECT lower(ucase(v)) FROM t;
