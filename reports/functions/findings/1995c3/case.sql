-- aes_encrypt: says that it is deterministic, yet gives another result for the same row (Spark 4.3.0).
-- columns: aes_encrypt(c0, c1, GCM, DEFAULT, , )
-- expected: X'ee5942b65e6b936a093d608e596b43ef363be514e7af393c10c5a64e'
-- actual: X'622b940935be6f4994168f5e7a07aac59fe0528413b120c65bffe140'
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('', '0000111122223333');
SELECT aes_encrypt(c0, c1) FROM t;
