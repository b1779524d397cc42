package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.execution.{HiveResult, SQLExecution}

/** Runs a documented example, and prints its rows as `spark-sql` does, which is how the docs have them. */
object Examples {
  def run(request: JsonNode): Map[String, Any] = {
    WarmUp.await()
    val open = Sessions.enter(request)
    Slots.clear(open)
    val analyzed = Errors.unlessAboutSql(Guard.analyze(open.spark, open.spark.sessionState.sqlParser.parsePlan(request.get("sql").asText)))
    val execution = open.spark.sessionState.executePlan(analyzed)
    val printed = Errors.attempt(SQLExecution.withNewExecutionId(execution)(HiveResult.hiveResultString(execution.executedPlan)))
    Map("lines" -> printed.getOrElse(Nil).toList, "error" -> printed.left.toOption.map(Errors.describe),
      "varies" -> (!analyzed.deterministic || Clocks.pin(analyzed) != analyzed))
  }
}
