package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.{FunctionIdentifier, InternalRow}
import org.apache.spark.sql.catalyst.analysis.UnresolvedAlias
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, LogicalPlan, Project}

/** The session's functions, and what their sample calls are made of. */
object Registry {
  def functions(request: JsonNode): Seq[Map[String, Any]] = {
    val registry = Sessions.enter(request).spark.sessionState.functionRegistry
    registry.listFunction().sortBy(_.funcName).flatMap((id: FunctionIdentifier) => registry.lookupFunction(id).map { info =>
      val implementation = Errors.attempt(Class.forName(info.getClassName, false, getClass.getClassLoader)).toOption
      def is(kind: Class[_]) = implementation.exists(kind.isAssignableFrom)
      val kind =
        if (info.getGroup == "window_funcs" || is(classOf[WindowFunction])) "window"
        else if (info.getGroup == "agg_funcs" || is(classOf[AggregateFunction])) "aggregate"
        else if (info.getGroup == "generator_funcs" || is(classOf[Generator])) "generator"
        else "scalar"
      Map("name" -> id.funcName, "kind" -> kind, "class" -> info.getClassName, "examples" -> info.getExamples,
        "description" -> Seq(info.getUsage, info.getArguments, info.getNote).filter(_ != null).mkString("\n"))
    })
  }

  /**
   * `template` is a call with `{i}` for its arguments. Gives each argument's type and value, whether a column
   * may stand there, and the classes that the call resolves to.
   */
  def sample(request: JsonNode): Map[String, Any] = {
    val spark = Sessions.enter(request).spark
    val texts = Json.strings(request.get("args"))
    def analyze(sql: Seq[String], input: Seq[Attribute]): LogicalPlan = Guard.analyze(
      spark, Project(sql.map(text => UnresolvedAlias(spark.sessionState.sqlParser.parseExpression(text))), LocalRelation(input)))
    def call(input: Map[Int, Attribute]): Either[Throwable, LogicalPlan] = Errors.attempt {
      val sql = "\\{(\\d+)\\}".r.replaceAllIn(request.get("template").asText, hole => {
        val i = hole.group(1).toInt
        scala.util.matching.Regex.quoteReplacement(input.get(i).fold(texts(i))(_.name))
      })
      analyze(Seq(sql), input.values.toSeq)
    }
    val constants = texts.map(text => Errors.attempt {
      val e = spark.sessionState.sqlParser.parseExpression(text) match {
        case literal: Literal => literal
        case _ => new AuditedCall(Sessions.enter(request), analyze(Seq(text), Nil)).constant
      }
      require(e.deterministic)
      (e.dataType, Values.write(e.eval(), e.dataType))
    }.toOption)
    val columns = constants.zipWithIndex.collect { case (Some((t, _)), i) => i -> AttributeReference(s"c$i", t)() }.toMap
    val all = call(columns)
    val variable = if (all.isRight) columns else columns.foldLeft(Map.empty[Int, Attribute]) { (kept, next) =>
      if (call(kept + next).isRight) kept + next else kept
    }
    val plan = all.getOrElse(call(variable).fold(throw _, identity))
    val (kind, function) = AuditedCall.functionIn(plan)
    val classes = lineage(function)
    // Some functions become operators of their own, as `window` does.
    val isPlain = (kind != "scalar" || plan.isInstanceOf[Project] && plan.children.head.isInstanceOf[LocalRelation]) &&
      !plan.exists(_.expressions.exists(_.exists(_.isInstanceOf[PlanExpression[_]])))
    Map(
      "args" -> constants.zipWithIndex.map { case (constant, i) => constant.map { case (t, value) =>
        Map("type" -> Values.typeOf(t), "value" -> value, "variable" -> variable.contains(i))
      } },
      "result" -> Values.typeOf(plan.output.head.dataType), "kind" -> Some(kind).filter(_ => isPlain), "deterministic" -> plan.deterministic,
      "entries" -> OwnCode.entries(function), "classes" -> classes.map(_.getSimpleName),
      "inheritsEval" -> classes.lastOption.exists(c => Propagating(c.getMethod("eval", classOf[InternalRow]).getDeclaringClass)))
  }

  private val Propagating: Set[Class[_]] = Set(
    classOf[UnaryExpression], classOf[BinaryExpression], classOf[TernaryExpression], classOf[QuaternaryExpression],
    classOf[QuinaryExpression], classOf[SeptenaryExpression])

  /** Its class, and that of each replacement. */
  def lineage(e: Expression): List[Class[_]] = e match {
    case replaceable: RuntimeReplaceable => e.getClass :: lineage(replaceable.replacement)
    case _ => List(e.getClass)
  }
}
