-- aes_decrypt: raises an error that has no class (Spark 4.3.0).
-- columns: aes_decrypt(c0, c1, c2, DEFAULT, )
-- expected: raises an error with a class
-- actual: raises javax.crypto.ShortBufferException
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (c0 BINARY, c1 STRING, c2 STRING) USING parquet;
INSERT INTO t VALUES (X'bb468d3084b5744bca729fb7', '0000111122223333', 'GCM');
SELECT aes_decrypt(c0, c1, c2) FROM t;
