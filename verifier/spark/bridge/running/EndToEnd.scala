package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.execution.datasources.FileStatusCache

/** Queries run the way that a user runs them: real tables, the real optimizer, real jobs. */
object EndToEnd {
  private val loaded = mutable.Map.empty[Sessions.Open, Seq[String]]

  /** The request's query or DataFrame, with its clock and its seeds pinned. */
  def analyze(spark: Compat.Session, request: JsonNode): LogicalPlan = {
    def analyzed(attempt: Int): LogicalPlan =
      if (request.get("frame").isNull) Guard.analyze(spark, spark.sessionState.sqlParser.parsePlan(request.get("sql").asText))
      else Guard.admit(Frames.read(spark, Json.read(request.get("frame").asText), attempt))
    Views.markStored(Clocks.pin(Nondeterminism.pinSeeds(analyzed(0), Tracer.steps(analyzed(1))._1.fold(throw _, identity))), request.get("views"))
  }

  def query(request: JsonNode): Map[String, Any] = {
    val open = Sessions.enter(request)
    val spark = open.spark
    load(open, Json.strings(request.get("statements")), request.get("views"))
    spark.experimental.extraOptimizations = if (request.get("count").asBoolean) Seq(Nondeterminism.Count) else Nil
    Nondeterminism.take()
    try {
      val execution = spark.sessionState.executePlan(analyze(spark, request))
      // A wrong rule can add a column, which reading the rows by the query's schema would hide.
      val planned = Errors.attempt(execution.executedPlan.output).toOption
      val output = planned.filter(_.size != execution.analyzed.output.size).getOrElse(execution.analyzed.output)
      val outcome = Errors.attempt(SQLExecution.withNewExecutionId(execution)(execution.executedPlan.executeCollect()))
        .fold(error => Map("error" -> Errors.describe(error)), rows => Errors.inBridge(Plans.outcome(rows.toSeq, output)))
      Map("outcomes" -> Seq(outcome), "columns" -> Plans.columns(output), "planned" -> true)
    } finally {
      spark.experimental.extraOptimizations = Nil
    }
  }

  private def load(open: Sessions.Open, statements: Seq[String], views: JsonNode): Unit = {
    Slots.clear(open)
    if (!loaded.get(open).contains(statements)) {
      loaded -= open
      val catalog = open.spark.sessionState.catalog
      catalog.listTables("default").foreach(catalog.dropTable(_, ignoreIfNotExists = true, purge = false))
      catalog.invalidateAllCachedTables()
      FileStatusCache.resetForTesting()
      statements.foreach(Guard.define(open.spark, _))
      loaded(open) = statements
    }
    Views.define(open, views)
  }
}
