-- schema_of_json: raises an error that has no class (Spark 4.3.0).
-- columns: schema_of_json(\U0010ffff)
-- expected: raises an error with a class
-- actual: raises com.fasterxml.jackson.core.JsonParseException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c INT) USING parquet;
INSERT INTO t VALUES (0);
SELECT schema_of_json('\U0010FFFF', map('allowNumericLeadingZeros', 'true')) FROM t;
