// Extensions for the tests of hooks, plugins and nondeterministic results.
package hooks

import java.util.Collections

import org.apache.spark.SparkContext
import org.apache.spark.api.plugin.{DriverPlugin, ExecutorPlugin, PluginContext, SparkPlugin}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.FullOuter
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage

/** Right: a filter's condition is asked twice. */
object FilterTwice extends Rule[SparkPlan] {
  override def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
    case filter @ FilterExec(test, _) if test.deterministic => filter.copy(condition = And(test, Coalesce(Seq(test))))
  }
}

/** Right: a sort's first key comes once more at the end. */
object SortTwice extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case sort: Sort if sort.order.size == 1 && sort.deterministic => sort.copy(order = sort.order ++ sort.order)
  }
}

/** Right: a filter that keeps every row goes over each stage below a sort. */
object FilterStages extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case sort: Sort if sort.child.isInstanceOf[LogicalQueryStage] => sort.copy(child = Filter(Literal(true), sort.child))
  }
}

/** Right: it plans a sort as Spark does. */
object PlansSorts extends SparkStrategy {
  override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
    case sort: Sort => Seq(SortExec(sort.order, sort.global, planLater(sort.child)))
    case _ => Nil
  }
}

class EveryHook extends (SparkSessionExtensions => Unit) {
  override def apply(e: SparkSessionExtensions): Unit = {
    e.injectPlanNormalizationRule(_ => SortTwice)
    e.injectPlannerStrategy(_ => PlansSorts)
    e.injectQueryStagePrepRule(_ => FilterTwice)
    e.injectQueryStageOptimizerRule(_ => FilterTwice)
    e.injectRuntimeOptimizerRule(_ => FilterStages)
    e.injectColumnar(_ => new ColumnarRule { override def preColumnarTransitions = FilterTwice })
  }
}

object Idle extends Rule[SparkPlan] {
  override def apply(plan: SparkPlan): SparkPlan = plan
}

class OneIdleHook extends (SparkSessionExtensions => Unit) {
  override def apply(e: SparkSessionExtensions): Unit = {
    e.injectPlannerStrategy(_ => PlansSorts)
    e.injectQueryStageOptimizerRule(_ => Idle)
  }
}

/** Right, and it gives its rows only to a job that Spark's scheduler runs. */
case class OnlyInAJobExec(child: SparkPlan) extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override protected def doExecute(): RDD[InternalRow] = child.execute().mapPartitions { rows =>
    require(Thread.currentThread.getName.startsWith("Executor task"), "no executor")
    rows
  }
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(newChild)
}

class NeedsTheScheduler extends (SparkSessionExtensions => Unit) {
  override def apply(e: SparkSessionExtensions): Unit = e.injectPlannerStrategy(_ => new SparkStrategy {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
      case sort: Sort => Seq(OnlyInAJobExec(SortExec(sort.order, sort.global, planLater(sort.child))))
      case _ => Nil
    }
  })
}

/** Wrong: once a stage of a query has run, it waits for good. */
class Hangs extends (SparkSessionExtensions => Unit) {
  override def apply(e: SparkSessionExtensions): Unit = e.injectRuntimeOptimizerRule(_ => new Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = { new java.util.concurrent.CountDownLatch(1).await(); plan }
  })
}

/** Wrong: every filter goes. */
class DropsFilters extends (SparkSessionExtensions => Unit) {
  override def apply(e: SparkSessionExtensions): Unit = e.injectOptimizerRule(_ => new Rule[LogicalPlan] {
    override val ruleName = "hooks.DropsFilters"
    override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp { case filter: Filter => filter.child }
  })
}

/** It adds the extension that a setting of its own names. */
class Plugin extends SparkPlugin {
  override def executorPlugin: ExecutorPlugin = null
  override def driverPlugin: DriverPlugin = new DriverPlugin {
    override def init(context: SparkContext, plugin: PluginContext): java.util.Map[String, String] = {
      plugin.conf.set("spark.sql.extensions", plugin.conf.get("spark.hooks.extension"))
      Collections.emptyMap()
    }
  }
}

/** Wrong: the right side's rows that lose their partners come out unmatched. */
object LimitIntoFullJoin extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case limit @ LocalLimit(n, join @ Join(left, _, FullOuter, _, _)) if left.maxRowsPerPartition.isEmpty =>
      limit.copy(child = join.copy(left = LocalLimit(n, left)))
  }
}

/** Wrong: LIMIT 3 gives two rows. */
object ShortensLimits extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case GlobalLimit(IntegerLiteral(3), LocalLimit(_, child)) => Limit(Literal(2), child)
  }
}

/** Wrong: DESC becomes ASC. */
object SortsUpward extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case order: SortOrder if order.direction == Descending => order.copy(direction = Ascending)
  }
}
