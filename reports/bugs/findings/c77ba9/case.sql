-- SimplifyCaseConversionExpressions gives a wrong result (Spark 4.3.0).
-- columns: lower(ucase(v))
-- expected: 'ss'
-- actual: 'ß'
CREATE TABLE t (v STRING) USING parquet;
INSERT INTO t VALUES ('ß');
SELECT lower(ucase(v)) FROM t;
