-- aes_encrypt: says that it is deterministic, yet gives another result for the same row (Spark 4.3.0).
-- columns: aes_encrypt(c0, c1, GCM, DEFAULT, , )
-- expected: X'c6c049daa0897d6a0b225b54eed0e77ba521552fc2bc688474b7b062'
-- actual: X'c2df2aa8b1655880a24458e063ed088534dbd44368cbd4fe673b7d9a'
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('', '0000111122223333');
SELECT aes_encrypt(c0, c1) FROM t;
