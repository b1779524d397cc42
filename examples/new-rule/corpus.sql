CREATE TABLE t (a INT, b INT, d DOUBLE, e DOUBLE, s STRING, v STRING) USING parquet;
SELECT IF(a = b, a, b) FROM t;
SELECT IF(d = e, d, e) FROM t;
SELECT a FROM t WHERE IF(s = v, s, v) > 'a';
