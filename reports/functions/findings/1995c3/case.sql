-- aes_encrypt: says that it is deterministic, yet gives another result for the same row (Spark 4.3.0).
-- columns: aes_encrypt(c0, c1, GCM, DEFAULT, , )
-- expected: X'58c644d6ed7c6f13abd7e99c2d0cabad24ba71902673438c24c0d5f7'
-- actual: X'18fb0d93c552b4a426ed49e41da08ff840068184664e9bf3c72bed71'
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('', '0000111122223333');
SELECT aes_encrypt(c0, c1) FROM t;
