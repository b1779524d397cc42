package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable
import scala.util.DynamicVariable

import org.apache.spark.sql.catalyst.analysis.UpdateAttributeNullability
import org.apache.spark.sql.catalyst.optimizer.{Optimizer, ReplaceExceptWithFilter}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.adaptive.AQEOptimizer
import org.apache.spark.sql.internal.SQLConf

/** One change that one rule made. `nested` steps are inside a subquery, and `invalid` says why Spark's validation fails. */
case class Step(
    rule: String, before: LogicalPlan, after: Either[Throwable, LogicalPlan], nested: Boolean, invalid: Option[String] = None)

/** The session's own optimizer, run rule by rule so that each step can be recorded. */
class Tracer(spark: Compat.Session) extends Optimizer(spark.sessionState.catalogManager) {
  import Tracer._

  private val real = spark.sessionState.optimizer
  private var depth = 0
  private var nonExcludableOnly = false

  // Spark 4.0 lets the rule for `With` be excluded, though nothing else can evaluate one.
  lazy val nonExcludable: Set[String] = real.nonExcludableRules.toSet + RewritesWith
  private lazy val hasWith = stages.exists(_.rules.exists(_.ruleName == RewritesWith))
  private val stagesBySettings = mutable.Map.empty[Seq[String], Seq[Stage]]

  // Some batches read settings as they are built. Batch is not a public type.
  def stages: Seq[Stage] = stagesBySettings.getOrElseUpdate(
    SQLConf.get.getAllConfs.collect { case (k, v) if k.startsWith("spark.sql.") => s"$k=$v" }.toList,
    call[Seq[AnyRef]](real, "defaultBatches").map { batch =>
      val rules = call[Seq[Rule[LogicalPlan]]](batch, "rules").toList.map { rule =>
        // Spark's copy would optimize subqueries in the untraced optimizer.
        if (rule.ruleName == OptimizeSubqueries.ruleName) OptimizeSubqueries else rule
      }
      Stage(call[String](batch, "name"), call[Int](call[AnyRef](batch, "strategy"), "maxIterations"), rules)
    })

  /** Only the rules that Spark cannot run a query without, and `With` with its reference meaning. */
  def lower(plan: LogicalPlan): LogicalPlan = {
    nonExcludableOnly = true
    val lowered = try recording.withValue(None)(execute(plan)) finally nonExcludableOnly = false
    Unoptimized.withoutHints(if (hasWith) lowered else Unoptimized.lower(lowered))
  }

  /** Spark's own check of a step. A rule does not answer for a plan that was invalid already. */
  def validate(step: Step): Step = {
    def objection(after: LogicalPlan) =
      Errors.attempt(validatePlanChanges(step.before, after)).fold(error => Some(error.toString), identity)
    step.copy(invalid = step.after.toOption.flatMap(objection).filter(_ => objection(step.before).isEmpty))
  }

  override def execute(plan: LogicalPlan): LogicalPlan = {
    val excluded = SQLConf.get.optimizerExcludedRules.toSeq.flatMap(_.split(",")).map(_.trim).toSet
    def runs(rule: Rule[LogicalPlan]) =
      // The first can be excluded, but the rules for set operations leave NOT NULL flags that only it corrects.
      // The second cannot, but the rule after it does its work too.
      if (nonExcludableOnly) rule == UpdateAttributeNullability || nonExcludable(rule.ruleName) && rule != ReplaceExceptWithFilter
      else nonExcludable(rule.ruleName) || !excluded(rule.ruleName)
    depth += 1
    try stages.foldLeft(plan)((p, stage) => repeat(stage.rules.filter(runs), stage.passes, p))
    finally depth -= 1
  }

  private def repeat(rules: Seq[Rule[LogicalPlan]], passes: Int, plan: LogicalPlan): LogicalPlan = {
    val next = rules.foldLeft(plan) { (p, rule) =>
      if (nonExcludableOnly && rule.ruleName == RewritesWith) Unoptimized.lower(p)
      else record(rule, p, nested = depth > 1)
    }
    if (passes <= 1 || next.fastEquals(plan)) next else repeat(rules, passes - 1, next)
  }
}

object Tracer {
  case class Stage(name: String, passes: Int, rules: Seq[Rule[LogicalPlan]])

  private val RewritesWith = "org.apache.spark.sql.catalyst.optimizer.RewriteWithExpression"
  private val recording = new DynamicVariable[Option[mutable.Buffer[Step]]](None)
  private var thrownBy: Option[String] = None

  private def call[T](target: AnyRef, method: String): T =
    target.getClass.getMethod(method).invoke(target).asInstanceOf[T]

  def steps[T](body: => T): (Either[Throwable, T], Seq[Step]) = {
    val buffer = mutable.Buffer.empty[Step]
    (recording.withValue(Some(buffer))(Errors.attempt(body)), buffer.toList)
  }

  /** Says of an error that it came from analysis, and from which of an extension's rules. */
  def analyzing[T](body: => T): T = {
    thrownBy = None
    Errors.attempt(body).fold(error => throw new AnalysisFailure(error, thrownBy), identity)
  }

  private def record(rule: Rule[LogicalPlan], plan: LogicalPlan, nested: Boolean): LogicalPlan = {
    val result = Errors.attempt(rule(plan))
    for (buffer <- recording.value if !result.exists(_.fastEquals(plan)) && plan.resolved) {
      buffer += Step(rule.ruleName, plan, result, nested)
    }
    result.fold(throw _, identity)
  }

  /** An extension's analysis rule, with its steps recorded as the optimizer's are. */
  class Recorded(rule: Rule[LogicalPlan]) extends Rule[LogicalPlan] {
    override val ruleName: String = rule.ruleName
    override def apply(plan: LogicalPlan): LogicalPlan =
      Errors.attempt(record(rule, plan, nested = false)).fold(error => { thrownBy = Some(ruleName); throw error }, identity)
  }

  def catalogue(open: Sessions.Open): Map[String, Any] = Map(
    "hooks" -> open.hooks.map(hook => Map("method" -> hook.method, "name" -> hook.name, "classes" -> hook.classes, "traced" -> hook.isTraced)),
    "adaptive" -> call[Seq[AnyRef]](new AQEOptimizer(new SQLConf, Nil), "batches").flatMap(call[Seq[Rule[_]]](_, "rules")).map(_.ruleName),
    "optimizer" -> (for (stage <- open.tracer.stages; rule <- stage.rules) yield Map(
      "name" -> rule.ruleName, "batch" -> stage.name, "nonExcludable" -> open.tracer.nonExcludable(rule.ruleName))))
}
