-- RemoveRedundantAliases gives a plan that Spark's own validation rejects (Spark 4.3.0).
-- columns: b, b
-- expected: no rows
-- actual: raises PLAN_VALIDATION_FAILED_RULE_IN_BATCH
SET spark.sql.planChangeValidation=true;
CREATE TABLE t (a INT, b INT) USING parquet;
SELECT b b, b FROM (SELECT b b, a FROM t UNION ALL SELECT b b, a FROM t);
