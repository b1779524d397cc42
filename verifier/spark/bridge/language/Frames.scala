package org.apache.spark.sql.catalyst.verifier

import java.util.Base64
import java.util.concurrent.atomic.AtomicLong

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.api.python.SimplePythonFunction
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.Cross
import org.apache.spark.sql.catalyst.plans.logical._

/** The analyzed plan of a DataFrame, which another JVM built over stand-ins for the tables. */
object Frames {
  private val Counters = Seq("expressions.NamedExpression", "expressions.CommonExpressionId", "plans.logical.CTERelationDef")

  // The other JVM counts its ids from zero too, and ours must not meet them.
  for {
    name <- Counters
    holder <- Errors.attempt(Class.forName(s"org.apache.spark.sql.catalyst.$name$$")).toOption
    field <- holder.getDeclaredFields if field.getType == classOf[AtomicLong]
  } {
    field.setAccessible(true)
    field.get(holder.getField("MODULE$").get(null)).asInstanceOf[AtomicLong].addAndGet(1L << 40)
  }

  /** A nondeterministic plan was built twice: see `Nondeterminism.pinSeeds`. */
  def read(spark: Compat.Session, frame: JsonNode, attempt: Int): LogicalPlan = {
    val plans = Json.strings(frame.get("plans"))
    val bytes = Base64.getDecoder.decode(plans(attempt % plans.size))
    val marker = frame.get("marker").asText
    val sent = SentPlans.read(bytes)
    def tableOf(node: LogicalPlan): Option[String] = node match {
      case Filter(test, _: OneRowRelation) =>
        test.collectLeaves().map(_.toString).collectFirst { case text if text.startsWith(marker) => text.drop(marker.length) }
      case _ => None
    }
    val names = sent.collectWithSubqueries { case node if tableOf(node).nonEmpty => tableOf(node).get }
    val unused = scans(spark, names).toBuffer
    sent.transformUpWithSubqueries {
      case Project(columns, guard) if tableOf(guard).nonEmpty =>
        val (_, scan) = unused.remove(unused.indexWhere(_._1 == tableOf(guard).get))
        Project(columns.zip(scan.output).map { case (old, real) => Alias(real, old.name)(old.exprId) }, scan)
      case node => node.transformExpressions { case udf: PythonUDF => udf.copy(func = runnable(udf, frame)) }
    }
  }

  /** Analyzed together, so that each reading of a table has ids of its own. */
  private def scans(spark: Compat.Session, names: Seq[String]): Seq[(String, LogicalPlan)] = {
    val joined = names.foldLeft[LogicalPlan](OneRowRelation()) { (rest, name) =>
      Join(rest, UnresolvedRelation(Seq(name)), Cross, None, JoinHint.NONE)
    }
    def sides(plan: LogicalPlan): Seq[LogicalPlan] = plan match {
      case join: Join => sides(join.left) :+ join.right
      case _ => Nil
    }
    names.zip(sides(Guard.analyze(spark, joined)))
  }

  private def runnable(udf: PythonUDF, frame: JsonNode): SimplePythonFunction = {
    val function = udf.func.asInstanceOf[SimplePythonFunction]
    require(function.broadcastVars.isEmpty, s"The UDF ${udf.name} reads a broadcast variable, which cannot be checked.")
    val environment = new java.util.HashMap[String, String](function.envVars)
    environment.put("PYTHONPATH", frame.get("path").asText)
    function.copy(envVars = environment, pythonExec = frame.get("python").asText, accumulator = null)
  }
}
