// Plan rules that change physical plans and keep every answer that SQL defines.
package physical.right

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.BuildRight
import org.apache.spark.sql.catalyst.plans.{Inner, LeftAnti, LeftOuter, LeftSemi}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Sort}
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.HashAggregateExec
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.types._

private object Guards {
  // A column whose equal values have equal bytes: no floats, collations or nested types.
  def plainColumn(expression: Expression): Boolean = expression.isInstanceOf[Attribute] &&
    (expression.dataType match {
      case BooleanType | ByteType | ShortType | IntegerType | LongType => true
      case DateType | TimestampType | TimestampNTZType => true
      case other => other == StringType
    })

  def small(plan: LogicalPlan): Boolean = !plan.isStreaming && plan.stats.sizeInBytes <= (16 << 20)
}

// Sorts a small input in one task, which saves sampling it for range bounds.
class SortSmallInputInOneTask extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit = extensions.injectPlannerStrategy { _ =>
    new SparkStrategy {
      def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
        case sort: Sort if sort.global && sort.deterministic && Guards.small(sort.child) =>
          val all = ShuffleExchangeExec(SinglePartition, planLater(sort.child), REPARTITION_BY_NUM)
          SortExec(sort.order, true, all) :: Nil
        case _ => Nil
      }
    }
  }
}

// Removes each task's duplicates from the broadcast side of a semi or anti join.
class ShrinkSemiJoinBroadcast extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit = extensions.injectColumnar { _ =>
    new ColumnarRule {
      override def preColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
        def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
          case join @ BroadcastHashJoinExec(_, _, LeftSemi | LeftAnti, BuildRight, _, left,
              broadcast @ BroadcastExchangeExec(_, rows), _, _)
              if join.expressions.forall(_.deterministic) && rows.output.nonEmpty &&
                rows.output.forall(Guards.plainColumn) && rows.outputSet.size == rows.output.size =>
            val distinct =
              HashAggregateExec(None, false, None, rows.output, Nil, Nil, 0, rows.output, rows)
            join.withNewChildren(Seq(left, broadcast.withNewChildren(Seq(distinct))))
        }
      }
    }
  }
}

// Turns a merge join with a small right side into a hash join, before sorts and shuffles are added.
class HashJoinForSmallRightSide extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit =
    extensions.injectQueryPostPlannerStrategyRule { _ =>
      new Rule[SparkPlan] {
        def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
          case SortMergeJoinExec(leftKeys, rightKeys, kind @ (Inner | LeftOuter), None,
              left, right, false)
              if (leftKeys ++ rightKeys).forall(Guards.plainColumn) &&
                right.logicalLink.exists(Guards.small) =>
            ShuffledHashJoinExec(leftKeys, rightKeys, kind, BuildRight, None, left, right)
        }
      }
    }
}

// Keeps only each task's top rows in the branches of a UNION ALL under ORDER BY with LIMIT.
class TopRowsInUnionBranches extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit = extensions.injectColumnar { _ =>
    new ColumnarRule {
      override def preColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
        def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
          // The physical limit includes the offset.
          case top @ TakeOrderedAndProjectExec(limit, order, _, union: UnionExec, _)
              if limit > 0 && order.forall(key => Guards.plainColumn(key.child)) &&
                union.outputSet.size == union.output.size =>
            val branches = union.children.map {
              case limited: LocalLimitExec => limited
              case branch =>
                val column = AttributeMap(union.output.zip(branch.output))
                val branchOrder = order.map { key =>
                  val child = column(key.child.asInstanceOf[Attribute])
                  SortOrder(child, key.direction, key.nullOrdering, Nil)
                }
                LocalLimitExec(limit, SortExec(branchOrder, false, branch))
            }
            top.withNewChildren(Seq(union.withNewChildren(branches)))
        }
      }
    }
  }
}
