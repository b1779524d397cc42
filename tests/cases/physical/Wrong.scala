// Plan rules that each give wrong rows for some query under some settings.
package physical.wrong

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.{BuildLeft, BuildRight}
import org.apache.spark.sql.catalyst.planning.{ExtractEquiJoinKeys, PhysicalOperation}
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.plans.physical.{HashPartitioning, UnspecifiedDistribution}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{LogicalQueryStage => Stage, _}
import org.apache.spark.sql.execution.aggregate.HashAggregateExec
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.apache.spark.sql.execution.exchange.{ENSURE_REQUIREMENTS, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.execution.window.WindowExec
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

// Broadcasts a semi join's small left side; wrong: right keys are distinct only per partition.
class BroadcastSemiJoinLeft extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit = extensions.injectPlannerStrategy { _ =>
    new SparkStrategy {
      def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
        case ExtractEquiJoinKeys(LeftSemi, leftKeys, rightKeys, None, _, left, right, _)
            if rightKeys.forall(plainKey) && broadcastable(left, right) =>
          val keys = rightKeys.collect { case key: Attribute => key }.distinct
          val distinct =
            HashAggregateExec(None, false, None, keys, Nil, Nil, 0, keys, planLater(right))
          val join = BroadcastHashJoinExec(
            leftKeys, rightKeys, Inner, BuildLeft, None, planLater(left), distinct)
          ProjectExec(left.output, join) :: Nil
        case _ => Nil
      }

      // Adaptive execution plans the join again, and the side that it broadcast must stay.
      private def broadcastable(left: LogicalPlan, right: LogicalPlan): Boolean = left match {
        case Stage(_, _: BroadcastQueryStageExec) => true
        case _ => !Seq(left, right).exists(_.exists(_.isInstanceOf[Stage])) &&
          left.stats.sizeInBytes <= SQLConf.get.autoBroadcastJoinThreshold
      }

      private def plainKey(key: Expression): Boolean = key.isInstanceOf[Attribute] &&
        Seq(IntegerType, LongType, DateType, StringType).contains(key.dataType)
    }
  }
}

// Turns merge joins into hash joins without sorts; wrong: a parent may rely on the join's order.
class HashJoinWithoutSorts extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit = extensions.injectColumnar { _ =>
    new ColumnarRule {
      override def preColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
        def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
          case SortMergeJoinExec(leftKeys, rightKeys, kind @ (Inner | LeftOuter), condition,
              SortExec(_, false, left, _), SortExec(_, false, right, _), false)
              if leftKeys.forall(key => UnsafeRow.isFixedLength(key.dataType)) =>
            ShuffledHashJoinExec(leftKeys, rightKeys, kind, BuildRight, condition, left, right)
        }
      }
    }
  }
}

// Skips a window's shuffle if its input is hashed on its keys; wrong: accepts more hash keys too.
class ReuseHashingForWindow extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit = extensions.injectQueryStagePrepRule { _ =>
    new Rule[SparkPlan] {
      def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
        case window @ WindowExec(_, keys, _, sort @ SortExec(_, false, s: ShuffleExchangeExec, _))
            if s.shuffleOrigin == ENSURE_REQUIREMENTS && keys.nonEmpty && hashedOn(s.child, keys) =>
          window.withNewChildren(Seq(sort.withNewChildren(Seq(s.child))))
      }

      private def hashedOn(plan: SparkPlan, keys: Seq[Expression]): Boolean =
        plan.outputPartitioning match {
          case hash: HashPartitioning => ExpressionSet(keys).subsetOf(ExpressionSet(hash.expressions))
          case _ => false
        }
    }
  }
}

// Keeps each task's top groups before the shuffle; wrong: takes the keys in GROUP BY order.
class TopGroupsBeforeShuffle extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit =
    extensions.injectQueryPostPlannerStrategyRule { _ =>
      new Rule[SparkPlan] {
        def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
          case top @ TakeOrderedAndProjectExec(limit, order, _, total: HashAggregateExec, _) =>
            total.child match {
              case partial: HashAggregateExec
                  if partial.requiredChildDistributionExpressions.isEmpty =>
                val keys = partial.groupingExpressions.map(_.toAttribute)
                val keyOrder = keys.flatMap(key => order.find(_.child.semanticEquals(key)))
                if (keyOrder.size == order.size && keyOrder.size == keys.size) {
                  val pruned = LocalLimitExec(limit, SortExec(keyOrder, false, partial))
                  top.withNewChildren(Seq(total.withNewChildren(Seq(pruned))))
                } else top
              case _ => top
            }
        }
      }
    }
}

// Splits a join's largest left partition by mapper; wrong: a full join pads right rows per half.
class SplitLargestJoinPartition extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit =
    extensions.injectQueryStageOptimizerRule { _ =>
      new Rule[SparkPlan] {
        def apply(plan: SparkPlan): SparkPlan =
          if (plan.exists(needsClustering)) plan
          else plan.transformUp {
            case join @ SortMergeJoinExec(_, _, kind, _, left: SortExec, right: SortExec, false)
                if kind != RightOuter =>
              (for (l <- reads(left.child); r <- reads(right.child); sides <- split(l, r)) yield
                join.copy(left = left.copy(child = sides._1), right = right.copy(child = sides._2),
                  isSkewJoin = true)).getOrElse(join)
          }

        // Only a join that reads both sides straight from shuffles may need a distribution.
        private def needsClustering(plan: SparkPlan): Boolean = plan match {
          case SortMergeJoinExec(_, _, _, _, left: SortExec, right: SortExec, _) =>
            reads(left.child).isEmpty || reads(right.child).isEmpty
          case _ => plan.requiredChildDistribution.exists(_ != UnspecifiedDistribution)
        }

        private type Reads = (ShuffleQueryStageExec, Seq[CoalescedPartitionSpec])

        private def reads(plan: SparkPlan): Option[Reads] = plan match {
          case stage: ShuffleQueryStageExec =>
            stage.mapStats.map { stats =>
              stage -> stats.bytesByPartitionId.toSeq.zipWithIndex.map { case (bytes, i) =>
                CoalescedPartitionSpec(i, i + 1, Some(bytes))
              }
            }
          case AQEShuffleReadExec(stage: ShuffleQueryStageExec, specs)
              if specs.forall(_.isInstanceOf[CoalescedPartitionSpec]) =>
            Some(stage -> specs.collect { case spec: CoalescedPartitionSpec => spec })
          case _ => None
        }

        private def split(left: Reads, right: Reads): Option[(SparkPlan, SparkPlan)] = {
          val (stage, specs) = left
          val mappers = stage.shuffle.numMappers
          val (largest, at) = specs.zipWithIndex.maxBy(_._1.dataSize.getOrElse(0L))
          if (mappers < 2 || specs.size != right._2.size ||
              largest.endReducerIndex - largest.startReducerIndex != 1) return None
          val bytes = largest.dataSize.getOrElse(0L) / 2
          val halves = Seq(0 -> mappers / 2, mappers / 2 -> mappers).map { case (from, until) =>
            PartialReducerPartitionSpec(largest.startReducerIndex, from, until, bytes)
          }
          Some(AQEShuffleReadExec(stage, specs.patch(at, halves, 1)) ->
            AQEShuffleReadExec(right._1, right._2.patch(at, Seq.fill(2)(right._2(at)), 1)))
        }
      }
    }
}

// Drops DISTINCT over at most one row; wrong: an inner join can outgrow its smaller side.
class SkipDistinctOfOneRow extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit = extensions.injectRuntimeOptimizerRule { _ =>
    new Rule[LogicalPlan] {
      def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
        case distinct: Aggregate
            if distinct.groupingExpressions.nonEmpty &&
              distinct.aggregateExpressions.forall(_.isInstanceOf[Attribute]) &&
              mostRows(distinct.child).exists(_ <= 1) =>
          Project(distinct.aggregateExpressions, distinct.child)
      }

      private def mostRows(plan: LogicalPlan): Option[BigInt] = plan match {
        case Stage(_, stage: QueryStageExec) if stage.isMaterialized =>
          stage.getRuntimeStatistics.rowCount
        case Project(_, child) => mostRows(child)
        case Filter(_, child) => mostRows(child)
        case Join(left, _, LeftSemi | LeftAnti, _, _) => mostRows(left)
        case Join(left, right, Inner, Some(_), _) => (mostRows(left) ++ mostRows(right)).minOption
        case _ => None
      }
    }
  }
}

// Strips a derived table's ORDER BY so cached plans match; wrong: spares LIMIT but not OFFSET.
class NormalizeDerivedTableOrder extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit =
    extensions.injectPlanNormalizationRule { _ =>
      new Rule[LogicalPlan] {
        def apply(plan: LogicalPlan): LogicalPlan = plan.transformDown {
          case parent @ (_: Join | _: Union | _: Aggregate) => parent.mapChildren(unordered)
        }

        private def unordered(plan: LogicalPlan): LogicalPlan = plan match {
          case _: GlobalLimit | _: LocalLimit | _: Tail | _: Sample | _: View => plan
          case sort: Sort if sort.global => unordered(sort.child)
          case _: UnaryNode => plan.mapChildren(unordered)
          case _ => plan
        }
      }
    }
}

// Limits a scan that fits one split without a shuffle; wrong: small files can get a task each.
class LocalLimitOnSmallScan extends (SparkSessionExtensions => Unit) {
  def apply(extensions: SparkSessionExtensions): Unit = extensions.injectOptimizerRule { _ =>
    new Rule[LogicalPlan] {
      def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
        case GlobalLimit(all, local @ LocalLimit(each, PhysicalOperation(_, _, t: LogicalRelation)))
            if all.semanticEquals(each) && t.relation.sizeInBytes <= conf.filesMaxPartitionBytes =>
          local
      }
    }
  }
}
