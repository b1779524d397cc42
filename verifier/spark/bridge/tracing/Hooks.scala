package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.expressions.AttributeReference
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, ReturnAnswer}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.execution.{ColumnarRule, QueryExecution, SparkPlan, SparkStrategy}
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadRule
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, InMemoryFileIndex, LogicalRelation}
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType

/** What an extension injected. `method` is the one of SparkSessionExtensions that it called, and `built` notes its changes. */
case class Hook(method: String, name: String, classes: Seq[String], built: Any) {
  def isTraced: Boolean = Hooks.InAnalysis(method) || Hooks.InOptimizer(method)
}

/** Puts a wrapper around each rule of an extension, which notes when the rule changes a plan. */
object Hooks {
  val InAnalysis = Set("injectResolutionRule", "injectPostHocResolutionRule")
  val InOptimizer = Set("injectOptimizerRule", "injectPreOperatorOptimizationRule", "injectPreCBORule")
  val InPlanner = Set("injectPlannerStrategy", "injectColumnar")
  private val AfterPlanner = "injectQueryPostPlannerStrategyRule"
  private val OnAdaptivePlans = Set(AfterPlanner, "injectQueryStagePrepRule", "injectQueryStageOptimizerRule")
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

  /**
   * The hooks that are likely to change this query's plan in a real job. It is planned over files that are not there,
   * and adaptive execution's rules are offered the plan as it is. This steers the search, and counts for nothing.
   */
  def likelyToChange(open: Sessions.Open, analyzed: LogicalPlan): Seq[Int] = {
    def offer[T <: TreeNode[T]](methods: Set[String], plan: T): Unit =
      for (hook <- open.hooks if methods(hook.method)) Errors.attempt(hook.built.asInstanceOf[Rule[T]](plan))
    take()
    Errors.attempt {
      val overFiles = analyzed.transformUpWithSubqueries { case slot: Slot => noFiles(open.spark, slot) }
      offer(Set("injectPlanNormalizationRule"), overFiles)
      val optimized = open.spark.sessionState.optimizer.execute(overFiles)
      offer(Set("injectRuntimeOptimizerRule"), optimized)
      val outer = open.settings
      for (broadcastLimit <- Seq(-1L, Long.MaxValue) if open.hooks.exists(hook => InPlanner(hook.method) || OnAdaptivePlans(hook.method))) {
        Sessions.configure(open, outer ++ Seq(SQLConf.AUTO_BROADCASTJOIN_THRESHOLD.key -> broadcastLimit.toString,
          SQLConf.SHUFFLE_PARTITIONS.key -> "4", SQLConf.WHOLESTAGE_CODEGEN_ENABLED.key -> "false"))
        try {
          offer(Set(AfterPlanner), open.spark.sessionState.planner.plan(ReturnAnswer(optimized)).next())
          offer(OnAdaptivePlans - AfterPlanner, QueryExecution.prepareExecutedPlan(open.spark, optimized))
        } finally Sessions.configure(open, outer)
      }
    }
    take()
  }

  private def noFiles(spark: Compat.Session, slot: Slot): LogicalPlan = {
    val index = new InMemoryFileIndex(spark, Nil, Map.empty, None)
    val files = HadoopFsRelation(index, new StructType, slot.schema, None, new ParquetFileFormat, Map("table" -> slot.table))(spark)
    LogicalRelation(files).copy(output = slot.output.map(_.asInstanceOf[AttributeReference]))
  }
}
