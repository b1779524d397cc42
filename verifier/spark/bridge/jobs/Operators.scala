package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.expressions.{BloomFilterMightContain, DynamicPruningExpression, Literal}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AdaptiveSparkPlanExec, AQEShuffleReadExec, QueryStageExec}
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.joins.{BroadcastNestedLoopJoinExec, HashJoin, ShuffledJoin}

/** The operators of a physical plan. Those of an adaptive plan that has run are the ones that it ended with. */
object Operators {
  /** Each one's class, and then the ways in which it works. Parents come first. */
  def of(plan: SparkPlan): Seq[Seq[String]] = nodes(plan).map(node => node.getClass.getSimpleName +: traits(node))

  /** Equal for two plans of one query that have the same operators over as many partitions. */
  def shape(plan: SparkPlan): Int = (of(plan), nodes(plan).map(partitions)).hashCode

  private def nodes(plan: SparkPlan): Seq[SparkPlan] = plan +: (plan match {
    case adaptive: AdaptiveSparkPlanExec => Seq(adaptive.executedPlan)
    case stage: QueryStageExec => Seq(stage.plan)
    case cache: InMemoryTableScanExec => Seq(cache.relation.cachedPlan)
    case _ => plan.children ++ plan.subqueries
  }).flatMap(nodes)

  private def partitions(node: SparkPlan): Int = node match {
    case scan: FileSourceScanExec => scan.relation.location.inputFiles.length
    case exchange: exchange.ShuffleExchangeLike => exchange.numPartitions
    case _ => 0
  }

  private def traits(node: SparkPlan): Seq[String] = {
    def when(test: Boolean, word: String) = if (test) Seq(word) else Nil
    val own = node match {
      case join: HashJoin => Seq(join.buildSide.toString)
      case join: BroadcastNestedLoopJoinExec => Seq(join.buildSide.toString)
      case read: AQEShuffleReadExec =>
        when(read.hasCoalescedPartition, "coalesced") ++ when(read.hasSkewedPartition, "skewed") ++ when(read.isLocalRead, "local")
      case scan: FileSourceScanExec =>
        Seq(scan.relation.fileFormat.toString) ++ when(scan.supportsColumnar, "vectorized") ++ when(scan.bucketedScan, "bucketed") ++
          when(scan.partitionFilters.nonEmpty, "pruned") ++ when(scan.metadata.get("PushedFilters").exists(_ != "[]"), "pushdown")
      case scan: BatchScanExec => Seq(scan.scan.getClass.getSimpleName.stripSuffix("Scan"))
      case _ => Nil
    }
    val expressions = node.expressions.flatMap(_.collect {
      case _: BloomFilterMightContain => "bloom filter"
      case DynamicPruningExpression(test) if test != Literal.TrueLiteral => "dynamic pruning"
    })
    own ++ expressions.distinct ++ when(Some(node).collect { case join: ShuffledJoin => join.isSkewJoin }.contains(true), "skewed")
  }
}
