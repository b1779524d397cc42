package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.{QueryExecution, SQLExecution}

/** Queries run the way that a user runs them: real tables, the real optimizer, real jobs. */
object EndToEnd {
  /** The request's query or DataFrame, with its clock and its seeds pinned. */
  def analyze(spark: Compat.Session, request: JsonNode): LogicalPlan = {
    def analyzed(attempt: Int): LogicalPlan =
      if (request.get("frame").isNull) Guard.analyze(spark, spark.sessionState.sqlParser.parsePlan(request.get("sql").asText))
      else Guard.admit(frame(spark, Json.read(request.get("frame").asText), attempt))
    Views.markStored(Clocks.pin(Nondeterminism.pinSeeds(analyzed(0), Tracer.steps(analyzed(1))._1.fold(throw _, identity))), request.get("views"))
  }

  /** A DataFrame may stand `within` a query, as its one table. */
  private def frame(spark: Compat.Session, json: JsonNode, attempt: Int): LogicalPlan = {
    val plan = Frames.read(spark, json, attempt)
    Option(json.get("within")).fold(plan) { sql =>
      val query = spark.sessionState.sqlParser.parsePlan(sql.asText).transformUp { case _: UnresolvedRelation => plan }
      spark.sessionState.executePlan(query).analyzed
    }
  }

  /** Gives nothing if the physical plan is one of those `seen`. */
  def query(request: JsonNode): Option[Map[String, Any]] = {
    WarmUp.await()
    val open = Sessions.enter(request)
    val spark = open.spark
    try {
      ScratchTables.make(open, Json.items(request.get("statements")))
      Views.define(open, request.get("views"))
      spark.experimental.extraOptimizations = if (request.get("count").asBoolean) Seq(Nondeterminism.Count) else Nil
      Nondeterminism.take()
      Hooks.take()
      val execution = spark.sessionState.executePlan(analyze(spark, request))
      val shape = Errors.attempt(Operators.shape(execution.executedPlan)).toOption
      val planned = Errors.attempt(Operators.of(execution.executedPlan)).getOrElse(Nil)
      if (shape.exists(Json.items(request.get("seen")).map(_.asInt).contains)) None
      else Some(run(execution) ++ Map("shape" -> shape, "plannedOperators" -> planned, "hooks" -> Hooks.take(), "stored" -> readBack(open, request)))
    } finally {
      spark.experimental.extraOptimizations = Nil
      spark.sharedState.cacheManager.clearCache()
    }
  }

  private def run(execution: QueryExecution): Map[String, Any] = {
    val planned = Errors.attempt(execution.executedPlan)
    // A wrong rule can add a column, which reading the rows by the query's schema would hide.
    val output = planned.toOption.map(_.output).filter(_.size != execution.analyzed.output.size).getOrElse(execution.analyzed.output)
    val context = execution.sparkSession.sparkContext
    val outcome = planned
      .flatMap(plan => Errors.attempt(Watchdog.watching(context)(SQLExecution.withNewExecutionId(execution)(plan.executeCollect()))))
      .fold(error => Map("error" -> Errors.describe(error)), rows => Errors.inBridge(Plans.outcome(rows.toSeq, output)))
    // The tasks of a query that failed, or of a stage that it no longer needs, would go on to read dropped tables.
    context.cancelAllJobs()
    Map("outcomes" -> Seq(outcome), "columns" -> Plans.columns(output), "planned" -> planned.isRight,
      "operators" -> planned.toOption.toSeq.flatMap(plan => Errors.attempt(Operators.of(plan)).getOrElse(Nil)),
      "rules" -> execution.tracker.rules.collect { case (rule, summary) if summary.numEffectiveInvocations > 0 => rule }.toList)
  }

  /** What the tables hold, by queries that use no cache and none of a scan's shortcuts. */
  private def readBack(open: Sessions.Open, request: JsonNode): Seq[Map[String, Any]] =
    Json.strings(request.get("readBack")).map { sql =>
      open.spark.sharedState.cacheManager.clearCache()
      Sessions.configure(open, open.settings ++ Json.pairs(request.get("readBackSettings")))
      run(open.spark.sessionState.executePlan(Guard.analyze(open.spark, open.spark.sessionState.sqlParser.parsePlan(sql))))
    }
}
