package org.apache.spark.sql.catalyst.verifier

import java.util.LinkedHashMap

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.plans.logical._

/** `SELECT call FROM t`, analyzed. Where the query calls several functions, the outermost is the one under audit. */
class AuditedCall(val open: Sessions.Open, val analyzed: LogicalPlan, optimize: Boolean = false) {
  val (kind, function) = AuditedCall.functionIn(analyzed)

  lazy val stopped: LogicalPlan = Clocks.pin(analyzed)

  /** With each function as Spark evaluates it. */
  lazy val lowered: LogicalPlan = if (optimize) open.tracer.execute(stopped.clone()) else lower(stopped)

  /** For a call on no column. It reads the real clock, as a user's query would. */
  def constant: Expression = (if (stopped eq analyzed) lowered else open.tracer.lower(analyzed)).expressions.head

  private def lower(plan: LogicalPlan): LogicalPlan = {
    def waitsForRule(e: Expression) = e.isInstanceOf[Unevaluable] && e.children.isEmpty && !e.isInstanceOf[Attribute]
    val bare = Reference.bare(plan)
    if (kind == "scalar" && bare.expressions.exists(_.exists(waitsForRule))) open.tracer.lower(plan) else bare
  }

  lazy val executable: LogicalPlan = Sizes.capped(Nondeterminism.Count(lowered))

  def evaluated: Expression = AuditedCall.functionIn(lowered)._2

  def facts: Map[String, Any] = Map(
    "kind" -> kind, "nullable" -> analyzed.output.map(_.nullable), "deterministic" -> analyzed.deterministic,
    "classes" -> Registry.lineage(function).map(_.getSimpleName), "root" -> evaluated.nodeName,
    "arity" -> evaluated.children.size, "declared" -> Compat.declaresNullIntolerance(evaluated), "inferred" -> inferred(evaluated),
    "fields" -> function.flatMap(fields).hashCode)

  /** Without the ids that each analysis makes anew. */
  private def fields(e: Expression): List[String] =
    e.productIterator.filterNot(_.isInstanceOf[Expression]).map(field => s"$field".replaceAll("[@#]\\w+|ExprId.*", "")).toList

  /** The columns that Spark's declarations say are needed for `e` not to be NULL. */
  private def inferred(e: Expression): List[String] = e match {
    case column: Attribute => List(column.name)
    case _ => if (Compat.declaresNullIntolerance(e)) e.children.toList.flatMap(inferred) else Nil
  }

  /** The type to which the analyzer casts each column that the function does not take as it is. */
  def casts: Map[String, Any] = analyzed.collect { case node => node.expressions }.flatten.flatMap(_.collect {
    case cast @ Cast(column: Attribute, to, _, _) if column.dataType != to && !AuditedCall.isWritten(cast, function) =>
      column.name -> Values.typeOf(to)
  }).toMap

  /** The same query with another function. Spark's transforms would drop one that equals the old. */
  def calling(other: Expression): AuditedCall = new AuditedCall(open, analyzed match {
    case node @ Project(Seq(_), _) => node.copy(projectList = Seq(Alias(other, "other")()))
    case node: Aggregate =>
      val call = other.asInstanceOf[aggregate.AggregateFunction].toAggregateExpression()
      node.copy(aggregateExpressions = Seq(Alias(call, "other")()))
  })
}

object AuditedCall {
  private val Kept = 200
  private val analyses = new LinkedHashMap[Seq[Any], AuditedCall](Kept, 0.75f, true) {
    override def removeEldestEntry(eldest: java.util.Map.Entry[Seq[Any], AuditedCall]): Boolean = size > Kept
  }

  /** It leaves the request's session active. */
  def of(request: JsonNode): AuditedCall = {
    val open = Sessions.enter(request)
    val key = Seq(open, open.settings) ++ Seq("tables", "sql", "optimize").map(request.get(_).toString)
    analyses.computeIfAbsent(key, _ => Errors.unlessAboutSql(new AuditedCall(open, analyze(open, request), request.get("optimize").asBoolean)))
  }

  private def analyze(open: Sessions.Open, request: JsonNode): LogicalPlan = {
    val parsed = open.spark.sessionState.sqlParser.parsePlan(request.get("sql").asText)
    val (table, schema) = Slots.schemas(request.get("tables")).head
    // Ids go by position, so that two calls on these columns can be compared.
    val columns = schema.zipWithIndex.map { case (f, i) => AttributeReference(f.name, f.dataType, f.nullable)(ExprId(-1L - i)) }
    Guard.analyze(open.spark, parsed.transformUp { case _: UnresolvedRelation => Slot(table, columns) })
  }

  private def isWritten(cast: Cast, function: Expression): Boolean =
    (cast eq function) || cast.getTagValue(Cast.USER_SPECIFIED_CAST).nonEmpty

  def functionIn(plan: LogicalPlan): (String, Expression) = {
    def bare(e: Expression): Expression = e match {
      case Alias(child, _) => bare(child)
      case call: WindowExpression => bare(call.windowFunction)
      case call: AggregateExpression => call.aggregateFunction
      case _ => e
    }
    plan.collectFirst {
      case node: Generate => ("generator", node.generator: Expression)
      case node: Window => ("window", bare(node.windowExpressions.head))
      case node: Aggregate => ("aggregate", bare(node.aggregateExpressions.head))
    }.getOrElse(("scalar", bare(plan.expressions.head)))
  }
}
