package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.execution.datasources.FileStatusCache

/** One of the statements that make a job's tables threw. */
class StatementFailure(cause: Throwable) extends RuntimeException(cause)

/** The tables of a real job. Writing them costs more than most queries, so they stay until a job needs others. */
object ScratchTables {
  private val written = mutable.Map.empty[Sessions.Open, Seq[Any]]

  /** These have no bearing on what an INSERT of constants writes. */
  private val OnlyForQueries = ("spark\\.sql\\.(adaptive|codegen|optimizer|execution|exchange|join|cbo|limit|window|" +
    "inMemoryColumnarStorage|objectHashAggregate|sortMergeJoinExec|windowExec|cartesianProductExec|subexpressionElimination|" +
    "shuffle\\.partitions|autoBroadcastJoinThreshold|files\\.minPartitionNum|sources\\.useV1SourceList|" +
    "\\w+\\.(filterPushdown|aggregatePushdown|columnarReaderBatchSize|enable\\w*VectorizedReader))(\\..*)?").r

  /** A statement is `lasting` if what it makes outlives the job, as a table does and a temporary view or a cache does not. */
  def make(open: Sessions.Open, statements: Seq[JsonNode]): Unit = {
    def isLasting(statement: JsonNode) = statement.get("lasting").asBoolean
    val (lasting, rest) = statements.span(isLasting)
    val key = Seq(lasting, open.settings.filterNot(pair => OnlyForQueries.pattern.matcher(pair._1).matches).toMap)
    Slots.clear(open)
    if (!written.remove(open).contains(key)) {
      dropAll(open)
      execute(open, lasting)
    }
    execute(open, rest)
    if (!rest.exists(isLasting)) written(open) = key
  }

  private def dropAll(open: Sessions.Open): Unit = {
    val catalog = open.spark.sessionState.catalog
    catalog.listTables("default").foreach(catalog.dropTable(_, ignoreIfNotExists = true, purge = false))
    catalog.invalidateAllCachedTables()
    FileStatusCache.resetForTesting()
  }

  private def execute(open: Sessions.Open, statements: Seq[JsonNode]): Unit =
    Errors.attempt(Views.define(open, statements)).left.foreach(error => throw new StatementFailure(error))
}
