-- aes_encrypt: says that it is deterministic, yet gives another result for the same row (Spark 4.3.0).
-- expected: X'8b52e61f3b4d12d45dcd149960110dbea6e3b3ab9960122f2646a17ca6'
-- actual: X'b7deb739848ea2da75774b7e9ab02c2f0ea2ec7d47a17ad093a54e88dd'
SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('a', '0000111122223333');
SELECT aes_encrypt(c0, c1) FROM t;
