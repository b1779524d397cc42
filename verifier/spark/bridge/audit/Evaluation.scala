package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.internal.SQLConf

/** One call on many inputs, in one way: by which backend, and whether each input gets an instance of its own. */
class Evaluation(call: AuditedCall, way: JsonNode, coverage: Coverage) {
  private def is(flag: String) = way.get(flag).asBoolean
  private val output = call.analyzed.output
  private lazy val plan = Errors.attempt(if (is("serialized")) Evaluator.roundTrip(call.executable) else call.executable)
  private lazy val shared = instance()
  private val misfits, overwritten = mutable.Map.empty[Int, Any]

  private def instance(): Either[Throwable, Evaluator] =
    plan.flatMap(p => Errors.attempt(Evaluator.of(call, p, is("generated"), is("shipsBuffers"), is("serialized"))))

  def on(inputs: Seq[Evaluation.Input]): Map[String, Any] = {
    val answers = for ((input, i) <- inputs.zipWithIndex.toVector) yield {
      Nondeterminism.take()
      // An expression may write to its arguments.
      val own = input.map(_.map(_.copy()))
      val rows = coverage.during(i)((if (is("fresh")) instance() else shared).flatMap(evaluator => Errors.attempt(evaluator(own))))
      for (given <- rows; text <- Errors.attempt(Fit.misfit(given, output)).toOption.flatten) misfits(i) = text
      (rows, written(rows))
    }
    if (!is("fresh")) for (((rows, first), i) <- answers.zipWithIndex if rows.isRight) {
      val later = written(rows)
      if (later.get("rows") != first.get("rows")) overwritten(i) = later
    }
    Map("outcomes" -> answers.map(_._2), "columns" -> Plans.columns(output), "planned" -> (is("fresh") || shared.isRight),
      "misfits" -> misfits.toMap, "overwritten" -> overwritten.toMap)
  }

  private def written(rows: Either[Throwable, Seq[InternalRow]]): Map[String, Any] =
    rows.flatMap(given => Errors.attempt(Plans.outcome(given, output))).fold(error => Map("error" -> Errors.describe(error)), identity)
}

object Evaluation {
  /** Rows, by partition. */
  type Input = Seq[Seq[InternalRow]]

  def inputs(request: JsonNode): Vector[Input] = {
    val schema = Slots.schemas(request.get("tables")).head._2
    Json.items(request.get("inputs")).map(Json.items(_).map(Slots.unsafeRows(_, schema)))
  }

  /** Inside a task Spark would otherwise read its settings from the task's properties. */
  def under[T](call: AuditedCall)(body: => T): T = Errors.inBridge(SQLConf.withExistingConf(call.open.spark.sessionState.conf)(body))

  def evaluate(request: JsonNode): Map[String, Any] = {
    val call = AuditedCall.of(request)
    under(call) {
      val (given, coverage) = (inputs(request), new Coverage(request.get("coverage")))
      val runs = Json.items(request.get("ways")).map(new Evaluation(call, _, coverage).on(given))
      Map("runs" -> (runs.take(1) ++ runs.drop(1).map(Plans.withoutRepeats(_, runs.head))), "coverage" -> coverage.result)
    }
  }

  /** The whole query, by its optimized physical plan, on one input. That may be read from Parquet. */
  def planned(request: JsonNode): Map[String, Any] = {
    val call = AuditedCall.of(request)
    under(call) {
      val (spark, rows) = (call.open.spark, inputs(request).head.flatten)
      def run(plan: LogicalPlan) = Errors.attempt(new Physical(spark, call.open.tracer.execute(plan.clone())).run())
      Slots.rows = Map("t" -> rows)
      // It has no outcome if Parquet cannot hold the rows.
      val result = if (request.get("parquet").asBoolean) Errors.attempt(ParquetSlot.reading(spark, call.stopped, rows)(run)).toOption
        else Some(run(call.stopped))
      val outcome = result.map(_.fold(error => Map("error" -> Errors.describe(error)), Plans.outcome(_, call.analyzed.output)))
      Map("outcomes" -> outcome.toList, "columns" -> Plans.columns(call.analyzed.output), "planned" -> true)
    }
  }

  def describe(request: JsonNode): Map[String, Any] = {
    val call = AuditedCall.of(request)
    under(call)(call.facts ++ Map("casts" -> call.casts, "columns" -> Plans.columns(call.analyzed.output)))
  }
}
