-- InferFiltersFromConstraints raises where the unoptimized query does not (Spark 4.3.0).
-- columns: b
-- before the step: no rows
-- after the step: raises USER_RAISED_EXCEPTION
CREATE TABLE t (b INT) USING parquet;
CREATE TABLE u (p2 BOOLEAN) USING parquet;
INSERT INTO u VALUES (NULL);
SELECT b FROM t JOIN u ON IF(p2, 1, raise_error(0)) <> 1;
