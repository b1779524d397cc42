package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.execution.{ColumnarRule, QueryExecution, SparkPlan, SparkStrategy}
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadRule
import org.apache.spark.sql.internal.SQLConf

/** What an extension injected. `method` is the one of SparkSessionExtensions that it called, and `built` notes its changes. */
case class Hook(method: String, name: String, classes: Seq[String], built: Any) {
  def isTraced: Boolean = Hooks.InAnalysis(method) || Hooks.InOptimizer(method)
}

/** Puts a wrapper around each rule of an extension, which notes when the rule changes a plan. */
object Hooks {
  val InAnalysis = Set("injectResolutionRule", "injectPostHocResolutionRule")
  val InOptimizer = Set("injectOptimizerRule", "injectPreOperatorOptimizationRule", "injectPreCBORule")
  val InPlanner = Set("injectPlannerStrategy", "injectColumnar")
  private val OnAdaptivePlans = Set("injectQueryPostPlannerStrategyRule", "injectQueryStagePrepRule", "injectQueryStageOptimizerRule")
  private val OnLogicalPlans = Set("injectRuntimeOptimizerRule", "injectPlanNormalizationRule")
  private val OfTheLanguage = Set("parserBuilders", "injectedFunctions", "injectedTableFunctions")

  private val changed = mutable.SortedSet.empty[Int]

  /** The positions of the hooks that have changed a plan since the last call. */
  def take(): Seq[Int] = synchronized(try changed.toList finally changed.clear())

  private def note(position: Int): Unit = synchronized(changed += position)

  /** Gives a way to list the hooks, once there is a session. If `inert`, only functions and parsers stay. */
  def install(extensions: SparkSessionExtensions, inert: Boolean): SparkSession => Seq[Hook] = {
    val hooks = mutable.Buffer.empty[SparkSession => Hook]
    for ((method, builders) <- buffers(extensions)) {
      if (inert) builders.clear()
      for (i <- builders.indices) {
        val (build, position) = (builders(i).asInstanceOf[SparkSession => Any], hooks.size)
        def wrap(built: Any) = noting(if (InAnalysis(method)) new Tracer.Recorded(built.asInstanceOf[Rule[LogicalPlan]]) else built, position)
        builders(i) = (session: SparkSession) => wrap(build(session))
        hooks += { session =>
          val built = build(session)
          Hook(method, nameOf(built), (built +: rulesIn(built)).map(className), wrap(built))
        }
      }
    }
    session => hooks.toList.map(_(session))
  }

  private def buffers(extensions: SparkSessionExtensions): Seq[(String, mutable.Buffer[Any])] =
    classOf[SparkSessionExtensions].getDeclaredFields.toSeq.sortBy(_.getName).filterNot(field => OfTheLanguage(field.getName)).flatMap { field =>
      field.setAccessible(true)
      Some(field.get(extensions)).collect { case buffer: mutable.Buffer[_] => methodFor(field.getName) -> buffer.asInstanceOf[mutable.Buffer[Any]] }
    }

  /** `injectQueryStagePrepRule` for the field `queryStagePrepRuleBuilders`. */
  private def methodFor(field: String): String =
    if (field == "columnarRuleBuilders") "injectColumnar" else "inject" + field.stripSuffix("s").stripSuffix("Builder").capitalize

  private def className(built: Any): String = built.getClass.getName.stripSuffix("$")

  private def rulesIn(built: Any): Seq[Rule[SparkPlan]] = built match {
    case columnar: ColumnarRule =>
      Seq(columnar.preColumnarTransitions, columnar.postColumnarTransitions).filterNot(className(_).startsWith(classOf[ColumnarRule].getName))
    case _ => Nil
  }

  private def nameOf(built: Any): String = built match {
    case rule: Rule[_] => rule.ruleName
    case _ if built.getClass.isAnonymousClass && rulesIn(built).nonEmpty => rulesIn(built).head.ruleName
    case _ => className(built)
  }

  private class Noting[T <: TreeNode[T]](rule: Rule[T], position: Int) extends Rule[T] {
    override val ruleName: String = rule.ruleName
    override def apply(plan: T): T = {
      val result = Errors.attempt(rule(plan))
      if (!result.exists(_.fastEquals(plan))) note(position)
      result.fold(throw _, identity)
    }
  }

  private def noting(built: Any, position: Int): Any = built match {
    // Spark undoes the change of a rule with this trait if it breaks a distribution.
    case rule: AQEShuffleReadRule => new Noting[SparkPlan](rule, position) with AQEShuffleReadRule {
      override protected def supportedShuffleOrigins = Nil
    }
    case rule: Rule[_] => new Noting[Nothing](rule.asInstanceOf[Rule[Nothing]], position)
    case columnar: ColumnarRule => new ColumnarRule {
      override def preColumnarTransitions = new Noting(columnar.preColumnarTransitions, position)
      override def postColumnarTransitions = new Noting(columnar.postColumnarTransitions, position)
    }
    case strategy: SparkStrategy => new SparkStrategy {
      override def apply(plan: LogicalPlan): Seq[SparkPlan] = {
        val result = Errors.attempt(strategy(plan))
        if (!result.exists(_.isEmpty)) note(position)
        result.fold(throw _, identity)
      }
    }
    // A check rule changes no plan. It has done its part once it has seen one.
    case check: Function1[_, _] => (plan: Any) => { note(position); check.asInstanceOf[Any => Any](plan) }
    case other => other
  }

  /** The hooks that are likely to change this query's plan in a real job. It steers the generator, and counts for nothing. */
  def likelyToChange(open: Sessions.Open, optimized: LogicalPlan): Seq[Int] = {
    def offer[T <: TreeNode[T]](methods: Set[String], plan: T): Unit =
      for (hook <- open.hooks if methods(hook.method)) Errors.attempt(hook.built.asInstanceOf[Rule[T]](plan))
    take()
    offer(OnLogicalPlans, optimized)
    for (broadcastLimit <- Seq(-1L, Long.MaxValue)) {
      val outer = open.settings
      Sessions.configure(open, outer ++ Seq(SQLConf.AUTO_BROADCASTJOIN_THRESHOLD.key -> broadcastLimit.toString,
        SQLConf.SHUFFLE_PARTITIONS.key -> "4", SQLConf.WHOLESTAGE_CODEGEN_ENABLED.key -> "false"))
      try Errors.attempt(offer(OnAdaptivePlans, QueryExecution.prepareExecutedPlan(open.spark, Freedoms.spread(optimized))))
      finally Sessions.configure(open, outer)
    }
    take()
  }
}
