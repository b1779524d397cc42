-- aes_encrypt: says that it is deterministic, yet gives another result for the same row (Spark 4.3.0).
-- expected: X'be69a6f228da19a384b13e5856a6f8cbf6906c6b07a492957891c5bf8b'
-- actual: X'b07a37c1a5617ff17b5b562110046e56438a304e9914ab961b8684095e'
SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('a', '0000111122223333');
SELECT aes_encrypt(c0, c1) FROM t;
