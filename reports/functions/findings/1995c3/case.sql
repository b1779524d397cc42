-- aes_encrypt: says that it is deterministic, yet gives another result for the same row (Spark 4.3.0).
-- columns: aes_encrypt(c0, c1, GCM, DEFAULT, , )
-- expected: X'3c44d2597284d16900297c1df52a1705d9265ea432f5eee379ba298a'
-- actual: X'4721baa3d6016e573951355a4779a59ef03be82ec30f7c8cbe64d1b9'
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('', '0000111122223333');
SELECT aes_encrypt(c0, c1) FROM t;
