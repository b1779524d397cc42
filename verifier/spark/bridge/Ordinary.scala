package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.QueryPlanningTracker
import org.apache.spark.sql.catalyst.plans.logical.{Command, LogicalPlan, ParsedStatement, UnresolvedWith}
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.execution.datasources.FileStatusCache

/** Queries run the way that a user runs them: real tables, the real optimizer, real jobs. */
object Ordinary {
  private val loaded = mutable.Map.empty[Sessions.Open, Seq[String]]

  def execute(spark: Compat.Session, statement: String): Unit = spark.sql(statement).collect()

  /** Only a query gets past this: nothing that a user wrote is ever executed as a command. */
  def analyze(spark: Compat.Session, request: JsonNode): LogicalPlan = {
    val analyzed = if (!request.get("frame").isNull) Frames.read(spark, Json.read(request.get("frame").asText)) else {
      val parsed = spark.sessionState.sqlParser.parsePlan(request.get("sql").asText)
      require(!parsed.exists(writes), "not a query")
      spark.sessionState.analyzer.executeAndCheck(parsed, new QueryPlanningTracker)
    }
    require(!analyzed.exists(writes), "not a query")
    Freedoms.pinClock(Draws.pinSeeds(analyzed))
  }

  private def writes(plan: LogicalPlan): Boolean = plan match {
    case _: Command | _: ParsedStatement => true
    case cte: UnresolvedWith => cte.cteRelations.exists(_._2.exists(writes))
    case _ => plan.nodeName.startsWith("InsertInto")
  }

  def query(request: JsonNode): Map[String, Any] = {
    val open = Sessions.enter(request)
    val spark = open.spark
    load(open, Json.strings(request.get("statements")), Json.strings(request.get("views")))
    spark.experimental.extraOptimizations = if (request.get("count").asBoolean) Seq(Draws.Count) else Nil
    Draws.take()
    try {
      val execution = spark.sessionState.executePlan(analyze(spark, request))
      val output = execution.analyzed.output
      val outcome = Errors.attempt(SQLExecution.withNewExecutionId(execution)(execution.executedPlan.executeCollect()))
        .fold(error => Map("error" -> Errors.describe(error)), rows => Plans.outcome(rows.toSeq, output))
      Map("outcomes" -> Seq(outcome), "columns" -> Plans.columns(output), "planned" -> true)
    } finally {
      spark.experimental.extraOptimizations = Nil
    }
  }

  private def load(open: Sessions.Open, statements: Seq[String], views: Seq[String]): Unit = {
    Slots.clear(open)
    if (!loaded.get(open).contains(statements)) {
      loaded -= open
      val catalog = open.spark.sessionState.catalog
      catalog.listTables("default").foreach(catalog.dropTable(_, ignoreIfNotExists = true, purge = false))
      catalog.invalidateAllCachedTables()
      FileStatusCache.resetForTesting()
      statements.foreach(execute(open.spark, _))
      loaded(open) = statements
    }
    views.foreach(execute(open.spark, _))
  }
}
