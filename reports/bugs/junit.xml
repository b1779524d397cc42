<?xml version="1.0" encoding="utf-8"?>
<testsuites>
  <testsuite name="verifier check" time="605.3" tests="142" failures="0" errors="0" skipped="74">
    <testcase classname="findings" name="b3978d ConstantFolding raises where the query as written does not">
      <skipped message="known new-error">SET spark.sql.session.timeZone=UTC;
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT) USING parquet;
SELECT months_between('', '') FROM t;
expected: no rows
actual: raises CAST_INVALID_INPUT
</skipped>
    </testcase>
    <testcase classname="findings" name="5b5192 ConstantPropagation raises where the query as written does not">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT 1 FROM (SELECT a r1 FROM t) WHERE r1 = 0 AND pmod(r1, 0) &gt;= 0;
expected: no rows
actual: raises REMAINDER_BY_ZERO
</skipped>
    </testcase>
    <testcase classname="findings" name="9747ff ConstantPropagation gives a wrong result">
      <skipped message="known wrong-result">SET spark.sql.ansi.enabled=true;
CREATE TABLE t (f FLOAT) USING parquet;
INSERT INTO t VALUES (-0.0F);
SELECT 1 FROM t WHERE f = 0 AND CAST(f AS STRING) = CAST(0F AS STRING);
expected: no rows
actual: 1
</skipped>
    </testcase>
    <testcase classname="findings" name="6a5170 InferFiltersFromConstraints raises where the query as written does not">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=false;
CREATE TABLE t (b INT) USING parquet;
CREATE TABLE u (p2 BOOLEAN) USING parquet;
INSERT INTO u VALUES (NULL);
SELECT b FROM t JOIN u ON IF(p2, 1, raise_error(0)) &lt;&gt; 1;
before the step: no rows
after the step: raises USER_RAISED_EXCEPTION
</skipped>
    </testcase>
    <testcase classname="findings" name="2e4f39 PushDownPredicates raises where the query as written does not">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (NULL);
CREATE TABLE u (a2 INT) USING parquet;
SELECT 1 FROM t JOIN u ON 0 / 0 BETWEEN 0 AND 0;
expected: no rows
actual: raises DIVIDE_BY_ZERO
</skipped>
    </testcase>
    <testcase classname="findings" name="406a83 ReorderAssociativeOperator raises where the query as written does not">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
CREATE TABLE t (p BOOLEAN, y TINYINT, z TINYINT) USING parquet;
INSERT INTO t VALUES (NULL, -1, NULL);
CREATE TABLE u (p2 BOOLEAN, y2 TINYINT) USING parquet;
INSERT INTO u VALUES (NULL, -128);
SELECT z FROM t JOIN u ON 1Y * try_multiply(y, y2) = 0 AND coalesce(p2, p);
expected: no rows
actual: raises BINARY_ARITHMETIC_OVERFLOW
</skipped>
    </testcase>
    <testcase classname="findings" name="906ae0 ReorderAssociativeOperator raises where the query as written does not">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
CREATE TABLE t (b INT) USING parquet;
INSERT INTO t VALUES (2147483647);
SELECT try_add(6, b) + 0 FROM t;
expected: NULL
actual: raises ARITHMETIC_OVERFLOW
</skipped>
    </testcase>
    <testcase classname="findings" name="031c0e ReorderAssociativeOperator gives a wrong result">
      <skipped message="known wrong-result">SET spark.sql.ansi.enabled=true;
CREATE TABLE t (b INT) USING parquet;
INSERT INTO t VALUES (2147483642);
SELECT try_add(6, b) + -1 FROM t;
expected: NULL
actual: 2147483647
</skipped>
    </testcase>
    <testcase classname="findings" name="7d51b7 ReplaceExceptWithFilter gives a wrong result">
      <skipped message="known wrong-result">SET spark.sql.ansi.enabled=false;
CREATE TABLE t (a INT, b INT) USING parquet;
INSERT INTO t VALUES (0, NULL);
SELECT a b FROM t EXCEPT SELECT a b FROM t WHERE b = 0;
expected: 0
actual: no rows
</skipped>
    </testcase>
    <testcase classname="findings" name="804616 RewritePredicateSubquery gives a wrong result">
      <skipped message="known wrong-result">SET spark.sql.ansi.enabled=true;
CREATE TABLE u (a2 INT) USING parquet;
INSERT INTO u VALUES (NULL);
SELECT 0 IN (SELECT * FROM u) FROM u;
expected: NULL
actual: false
</skipped>
    </testcase>
    <testcase classname="findings" name="58bc5b RewriteWithExpression evaluates a nondeterministic expression more often than written">
      <skipped message="known extra-evaluation">SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (0);
SELECT 1 &lt; a AND nullif(rand(1) &lt; a, true) FROM t;
expected: false (draws: 0)
actual: false (draws: 1)
</skipped>
    </testcase>
    <testcase classname="findings" name="bfe3f4 RewriteWithExpression evaluates a nondeterministic expression more often than written">
      <skipped message="known extra-evaluation">SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.ansi.enabled=false;
CREATE TABLE t (a INT) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT CASE WHEN true THEN uuid() BETWEEN 0 AND 0 END FROM t;
expected: NULL (draws: 1)
actual: NULL (draws: 2)
</skipped>
    </testcase>
    <testcase classname="findings" name="e3649b RewriteWithExpression raises where the query as written does not">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
CREATE TABLE t (b INT) USING parquet;
INSERT INTO t VALUES (0);
SELECT b = 0 OR 6 / b BETWEEN 1 AND 0 FROM t;
expected: true
actual: raises DIVIDE_BY_ZERO
</skipped>
    </testcase>
    <testcase classname="findings" name="c77ba9 SimplifyCaseConversionExpressions gives a wrong result">
      <skipped message="known wrong-result">SET spark.sql.ansi.enabled=false;
CREATE TABLE t (v STRING) USING parquet;
INSERT INTO t VALUES ('ß');
SELECT lower(ucase(v)) FROM t;
expected: 'ss'
actual: 'ß'
</skipped>
    </testcase>
    <testcase classname="findings" name="c1f4a6 SimplifyExtractValueOps evaluates a nondeterministic expression more often than written">
      <skipped message="known extra-evaluation">SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.ansi.enabled=true;
CREATE TABLE t (su STRUCT&lt;x: INT, y: STRING&gt;) USING parquet;
INSERT INTO t VALUES (CAST(NULL AS STRUCT&lt;x: INT, y: STRING&gt;)), (CAST(NULL AS STRUCT&lt;x: INT, y: STRING&gt;)), (CAST(NULL AS STRUCT&lt;x: INT, y: STRING&gt;));
SELECT map(1, su.y, 2, 0)[monotonically_increasing_id()] FROM t;
expected: NULL, NULL, 0 (draws: 3)
actual: NULL, NULL, NULL (draws: 5)
</skipped>
    </testcase>
    <testcase classname="findings" name="18e381 Spark raises where the query as written does not">
      <skipped message="unrelated new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.parquet.filterPushdown=false;
CREATE TABLE t (a INT, f FLOAT, p BOOLEAN, q BOOLEAN) USING parquet;
INSERT INTO t VALUES (1, NULL, NULL, NULL);
SELECT f FROM t WHERE q &lt;= q &lt;= IF(a + 2147483647 &gt; 1, '', p);
expected: no rows
actual: raises ARITHMETIC_OVERFLOW
</skipped>
    </testcase>
    <testcase classname="findings" name="92be0c Spark raises where the query as written does not">
      <skipped message="unrelated new-error">SET spark.sql.ansi.enabled=true;
CREATE TABLE t (s STRING) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT regexp(s, '%SystemDrive%\\Users.*') FROM t;
expected: NULL
actual: raises java.util.regex.PatternSyntaxException
</skipped>
    </testcase>
    <testcase classname="rules" name="ConvertToCatalyst">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="FinishAnalysis" />
    <testcase classname="rules" name="RewriteWithExpression" />
    <testcase classname="rules" name="EliminateDistinct" />
    <testcase classname="rules" name="InlineCTE" />
    <testcase classname="rules" name="RemoveNoopOperators" />
    <testcase classname="rules" name="CombineUnions" />
    <testcase classname="rules" name="RemoveNoopUnion">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="ConvertToLocalRelation" />
    <testcase classname="rules" name="PropagateEmptyRelation" />
    <testcase classname="rules" name="UpdateAttributeNullability" />
    <testcase classname="rules" name="OptimizeOneRowRelationSubquery">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="PullOutNestedDataOuterRefExpressions">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="PullupCorrelatedPredicates" />
    <testcase classname="rules" name="OptimizeSubqueries" />
    <testcase classname="rules" name="ReplaceDeduplicateWithAggregate">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="RewriteExceptAll" />
    <testcase classname="rules" name="RewriteIntersectAll" />
    <testcase classname="rules" name="ReplaceIntersectWithSemiJoin" />
    <testcase classname="rules" name="ReplaceExceptWithFilter" />
    <testcase classname="rules" name="ReplaceExceptWithAntiJoin" />
    <testcase classname="rules" name="ReplaceDistinctWithAggregate" />
    <testcase classname="rules" name="RemoveLiteralFromGroupExpressions" />
    <testcase classname="rules" name="RemoveRepetitionFromGroupExpressions" />
    <testcase classname="rules" name="PushProjectionThroughUnion" />
    <testcase classname="rules" name="PushProjectionThroughLimitAndOffset" />
    <testcase classname="rules" name="ReorderJoin">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="EliminateOuterJoin" />
    <testcase classname="rules" name="PushDownPredicates" />
    <testcase classname="rules" name="PushDownLeftSemiAntiJoin" />
    <testcase classname="rules" name="PushLeftSemiLeftAntiThroughJoin" />
    <testcase classname="rules" name="OptimizeJoinCondition">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="LimitPushDown" />
    <testcase classname="rules" name="LimitPushDownThroughWindow">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="ColumnPruning" />
    <testcase classname="rules" name="GenerateOptimization">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="CollapseRepartition">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="CollapseProject" />
    <testcase classname="rules" name="OptimizeWindowFunctions">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="CollapseWindow" />
    <testcase classname="rules" name="EliminateOffsets" />
    <testcase classname="rules" name="EliminateLimits" />
    <testcase classname="rules" name="OptimizeRepartition">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="EliminateWindowPartitions" />
    <testcase classname="rules" name="TransposeWindow" />
    <testcase classname="rules" name="PullUpProjectAliasThroughWindow" />
    <testcase classname="rules" name="NullPropagation" />
    <testcase classname="rules" name="RewriteNonCorrelatedExists">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="NullDownPropagation" />
    <testcase classname="rules" name="ConstantPropagation" />
    <testcase classname="rules" name="FoldablePropagation" />
    <testcase classname="rules" name="OptimizeIn" />
    <testcase classname="rules" name="OptimizeRand" />
    <testcase classname="rules" name="ConstantFolding" />
    <testcase classname="rules" name="EliminateAggregateFilter" />
    <testcase classname="rules" name="ReorderAssociativeOperator" />
    <testcase classname="rules" name="LikeSimplification" />
    <testcase classname="rules" name="BooleanSimplification" />
    <testcase classname="rules" name="SimplifyConditionals" />
    <testcase classname="rules" name="PushFoldableIntoBranches" />
    <testcase classname="rules" name="SimplifyBinaryComparison" />
    <testcase classname="rules" name="ReplaceNullWithFalseInPredicate" />
    <testcase classname="rules" name="PruneFilters" />
    <testcase classname="rules" name="SimplifyCasts" />
    <testcase classname="rules" name="SimplifyCaseConversionExpressions" />
    <testcase classname="rules" name="SimplifyDateTimeConversions">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="RewriteCorrelatedScalarSubquery" />
    <testcase classname="rules" name="RewriteLateralSubquery" />
    <testcase classname="rules" name="EliminateSerialization">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="RemoveRedundantAliases" />
    <testcase classname="rules" name="RemoveRedundantAggregates" />
    <testcase classname="rules" name="UnwrapCastInBinaryComparison" />
    <testcase classname="rules" name="OptimizeUpdateFields">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="SimplifyExtractValueOps" />
    <testcase classname="rules" name="OptimizeCsvJsonExprs">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="CombineConcats" />
    <testcase classname="rules" name="PushdownPredicatesAndPruneColumnsForCTEDef">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="InferFiltersFromGenerate">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="InferFiltersFromConstraints" />
    <testcase classname="rules" name="PushExtraPredicateThroughJoin">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="CleanUpTempCTEInfo">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="OptimizeMetadataOnlyDeleteFromTable">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="PullOutVariantExtractions">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="SchemaPruning">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="GroupBasedRowLevelOperationScanPlanning">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="V1Writes">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="V2ScanRelationPushDown">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="CollapseGroupedSumOfCount">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="V2ScanPartitioningAndOrdering">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="V2Writes">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="PruneFileSourcePartitions">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="PushVariantIntoScan">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="UpdateCTERelationStats">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="CostBasedJoinReorder">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="PushDownJoinThroughUnion">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="EliminateSorts" />
    <testcase classname="rules" name="RemoveRedundantSorts">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="DecimalAggregates">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="RewriteDistinctAggregates" />
    <testcase classname="rules" name="OptimizeExpand">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="EliminateMapObjects">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="CombineTypedFilters">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="ObjectSerializerPruning">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="ReassignLambdaVariableID">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="OptimizeOneRowPlan" />
    <testcase classname="rules" name="CheckCartesianProducts">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="RewritePredicateSubquery" />
    <testcase classname="rules" name="PushPredicateThroughJoin" />
    <testcase classname="rules" name="NormalizeFloatingNumbers" />
    <testcase classname="rules" name="ReplaceUpdateFieldsExpression">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="OptimizeMetadataOnlyQuery">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="PartitionPruning">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="RowLevelOperationRuntimeGroupFiltering">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="InjectRuntimeFilter">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="MergeSubplans" />
    <testcase classname="rules" name="CleanupDynamicPruningFilters">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="ExtractPythonUDFFromJoinCondition">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="ExtractPythonUDFFromAggregate">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="ExtractGroupingPythonUDFFromAggregate">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="ExtractPythonUDFs">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="ExtractPythonUDTFs">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="PushPredicateThroughNonJoin">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="InferWindowGroupLimit">
      <skipped message="it never fired" />
    </testcase>
    <testcase classname="rules" name="ReplaceCTERefWithRepartition" />
    <testcase classname="rules" name="MarkSingleTaskExecution">
      <skipped message="it never fired" />
    </testcase>
  </testsuite>
</testsuites>
