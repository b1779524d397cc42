-- SimplifyDateTimeConversions gives a wrong result (Spark 4.3.0).
-- columns: date_format(to_timestamp(date_format(ts1, MM-dd hh), MM-dd hh), MM-dd hh)
-- expected: NULL
-- actual: '02-29 12'
SET spark.sql.session.timeZone=UTC;
SET spark.sql.ansi.enabled=false;
CREATE TABLE t (ts1 TIMESTAMP) USING parquet;
INSERT INTO t VALUES (TIMESTAMP '2020-02-29 00:00:00Z');
SELECT date_format(to_timestamp(date_format(ts1, 'MM-dd hh'), 'MM-dd hh'), 'MM-dd hh') FROM t;
