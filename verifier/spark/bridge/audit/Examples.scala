package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.plans.logical.LocalRelation
import org.apache.spark.sql.execution.{HiveResult, SQLExecution}
import org.apache.spark.sql.internal.SQLConf

/** Runs a documented example, and prints its rows as `spark-sql` does, which is how the docs have them. */
object Examples {
  def run(request: JsonNode): Map[String, Any] = {
    WarmUp.await()
    val open = Sessions.enter(request)
    Slots.clear(open)
    val analyzed = Errors.unlessAboutSql(Guard.analyze(open.spark, open.spark.sessionState.sqlParser.parsePlan(request.get("sql").asText)))
    def inMemory = SQLConf.withExistingConf(open.spark.sessionState.conf) {
      val rows = LocalRelation(analyzed.output, new Reference(Reference.bare(analyzed)).run())
      HiveResult.hiveResultString(open.spark.sessionState.planner.plan(rows).next())
    }
    def asJob = {
      val execution = open.spark.sessionState.executePlan(analyzed)
      SQLExecution.withNewExecutionId(execution)(HiveResult.hiveResultString(execution.executedPlan))
    }
    val printed = Errors.attempt(if (request.get("inMemory").asBoolean) inMemory else asJob)
    Map("lines" -> printed.getOrElse(Nil).toList, "error" -> printed.left.toOption.map(Errors.describe),
      "varies" -> (!analyzed.deterministic || Clocks.pin(analyzed) != analyzed))
  }
}
