-- aes_encrypt: says that it is deterministic, yet gives another result for the same row (Spark 4.3.0).
-- columns: aes_encrypt(c0, c1, GCM, DEFAULT, , )
-- expected: X'202d88a6f14c6b01ee8c9adf53623079d3e9d1221f28ccc33b5d15b166'
-- actual: X'9768c0912a926ed085890b2f6e6397f482af16c606d78267d6b8175d16'
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('a', '0000111122223333');
SELECT aes_encrypt(c0, c1) FROM t;
