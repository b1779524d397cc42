package org.apache.spark.sql.catalyst.verifier

import java.util.Properties
import java.util.concurrent.atomic.AtomicLong

import scala.reflect.ClassTag

import org.apache.spark.{Partition, SparkEnv, TaskContext, TaskContextImpl}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.executor.TaskMetrics
import org.apache.spark.memory.TaskMemoryManager
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, InterpretedOrdering, SortOrder}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodeAndComment, CodeGenerator, GeneratedClass}
import org.apache.spark.sql.catalyst.plans.InnerLike
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.plans.physical.{BroadcastMode, BroadcastPartitioning, Partitioning}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.{BroadcastNestedLoopJoinExec, SortMergeJoinExec}

/** Runs one plan on the database in `Slots.rows`. */
trait Engine {
  def run(): Seq[InternalRow]
}

/**
 * Spark's own physical plan, whole-stage code included, pulled on this thread. A job for each
 * database would cost a hundred times more, and exchanges have nothing to do on one partition.
 */
class Physical(spark: Compat.Session, logical: LogicalPlan) extends Engine {
  private val planned = QueryExecution.prepareExecutedPlan(spark, logical)
  private val shuffles = planned.exists {
    case shuffle: ShuffleExchangeExec => shuffle.outputPartitioning.numPartitions > 1
    case _ => false
  }
  // These three compute once and keep their result, so each database needs a copy of the plan.
  val keepsResults: Boolean = shuffles || planned.subqueriesAll.nonEmpty || planned.exists(_.isInstanceOf[BroadcastExchangeExec])
  private var shared = Option.empty[RDD[InternalRow]]

  private def local(plan: SparkPlan): SparkPlan = plan.transformUp {
    case shuffle: ShuffleExchangeExec if shuffle.outputPartitioning.numPartitions == 1 =>
      GatherExec(shuffle.outputPartitioning, shuffle.child)
    case broadcast: BroadcastExchangeExec => ShareExec(broadcast.mode, broadcast.child)
    case join: SortMergeJoinExec => join.mapChildren(sortedInMemory)
    case join: BroadcastNestedLoopJoinExec if !join.joinType.isInstanceOf[InnerLike] => join.mapChildren(readOnce)
    case stage: WholeStageCodegenExec => StageExec(stage.codegenStageId, stage.child)
    case node => node.transformExpressionsUp {
      case subquery: ExecSubqueryExpression => subquery.withNewPlan(CallExec(subquery.plan.name, local(subquery.plan.child.clone())))
    }
  }

  // Such a join may read its streamed side twice, with the same seeds. No rule answers for the evaluations that this adds.
  private def readOnce(side: SparkPlan): SparkPlan =
    if (side.outputPartitioning.isInstanceOf[BroadcastPartitioning] || !side.exists(_.expressions.exists(!_.deterministic))) side
    else OnceExec(side)

  // Setting up Spark's spilling sorter costs more than all the rest of a join on a few rows.
  private def sortedInMemory(side: SparkPlan): SparkPlan = side match {
    case InputAdapter(StageExec(_, SortExec(order, _, InputAdapter(input), _))) if order.forall(_.child.isInstanceOf[Attribute]) =>
      InputAdapter(SortedExec(order, input))
    case _ => side
  }

  override def run(): Seq[InternalRow] = Physical.collect(shared.getOrElse(executed()))

  /** A copy runs, since a node keeps its RDD, and a sort keeps a sorter that cannot be serialized. */
  private def executed(): RDD[InternalRow] = {
    val scans = Slots.scans.get
    val rdd = local(planned.clone()).execute()
    // A recursion reads its rows as it is set up. A limit may shuffle by itself, and Spark would reuse that output.
    if (!keepsResults && Slots.scans.get == scans && !Physical.needsShuffle(rdd)) shared = Some(rdd)
    rdd
  }
}

/** The plan as a real job on rows in memory, for where `Physical` crashes in a way of its own. */
class Scheduled(spark: Compat.Session, logical: LogicalPlan) extends Engine {
  override def run(): Seq[InternalRow] = QueryExecution.prepareExecutedPlan(spark, logical).executeCollect().toSeq
}

object Physical {
  private val taskIds = new AtomicLong(1L << 40)

  def collect(rdd: RDD[InternalRow]): Seq[InternalRow] =
    if (needsShuffle(rdd)) rdd.map(_.copy()).collect().toSeq
    else rdd.partitions.toSeq.flatMap(p => inTask(p.index)(rdd.iterator(p, _).map(_.copy()).toVector))

  /** For a part that runs before the nodes above it are serialized. A copy runs, since a sort would keep its sorter. */
  def collectAhead(part: SparkPlan): Array[InternalRow] = collect(part.clone().execute()).toArray

  def needsShuffle(rdd: RDD[_]): Boolean =
    rdd.dependencies.exists(d => !d.isInstanceOf[org.apache.spark.NarrowDependency[_]] || needsShuffle(d.rdd))

  private def inTask[T](partition: Int)(body: TaskContext => T): T = {
    val id = taskIds.incrementAndGet()
    val memory = new TaskMemoryManager(SparkEnv.get.memoryManager, id)
    val task = new TaskContextImpl(0, 0, partition, id, 0, 1, memory, new Properties, null, TaskMetrics.empty)
    val outer = TaskContext.get()
    TaskContext.setTaskContext(task)
    SparkEnv.get.blockManager.registerTask(id)
    try body(task) finally {
      task.markTaskCompleted(None)
      SparkEnv.get.blockManager.releaseAllLocksForTask(id)
      memory.cleanUpAllAllocatedMemory()
      if (outer == null) TaskContext.unset() else TaskContext.setTaskContext(outer)
    }
  }
}

/** A whole-stage class, run without the closures that Spark would inspect and serialize for a job. */
case class StageExec(number: Int, child: SparkPlan) extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override protected def doExecute(): RDD[InternalRow] = {
    val stage = WholeStageCodegenExec(child)(number)
    val (context, code) = stage.doCodeGen()
    val inputs = child.asInstanceOf[CodegenSupport].inputRDDs()
    Errors.attempt(Stages.compile(code)) match {
      case Right(compiled) if inputs.forall(rdd => rdd.getNumPartitions == 1 && !Physical.needsShuffle(rdd)) =>
        new StageRDD(code, compiled, context.references.toArray, inputs)
      case _ => stage.execute()
    }
  }
}

class StageRDD(code: CodeAndComment, @transient private val compiled: GeneratedClass, references: Array[Any], inputs: Seq[RDD[InternalRow]])
    extends OnePartitionRDD(inputs.head.sparkContext) {
  private val inputPartitions = inputs.map(_.partitions(0))

  override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] = {
    val rows = Option(compiled).getOrElse(CodeGenerator.compile(code)._1).generate(references).asInstanceOf[BufferedRowIterator]
    rows.init(0, inputs.zip(inputPartitions).map { case (rdd, partition) => rdd.iterator(partition, task) }.toArray)
    new Iterator[InternalRow] {
      override def hasNext: Boolean = rows.hasNext
      override def next(): InternalRow = rows.next()
    }
  }
}

/** A shuffle into one partition. */
case class GatherExec(override val outputPartitioning: Partitioning, child: SparkPlan) extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override protected def doExecute(): RDD[InternalRow] = {
    val input = child.execute()
    if (Physical.needsShuffle(input)) input.map(_.copy()).coalesce(1) else new GatherRDD(input)
  }
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)
}

class GatherRDD(input: RDD[InternalRow]) extends OnePartitionRDD(input.sparkContext) {
  private val inputPartitions = input.partitions
  override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] =
    inputPartitions.toVector.flatMap(input.iterator(_, task).map(_.copy())).iterator
}

/** A stable sort of each partition. */
case class SortedExec(override val outputOrdering: Seq[SortOrder], child: SparkPlan) extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override protected def doExecute(): RDD[InternalRow] = {
    val ordering = new InterpretedOrdering(outputOrdering, output)
    child.execute().mapPartitionsInternal(_.map(_.copy()).toVector.sorted(ordering).iterator)
  }
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)
}

case class OnceExec(child: SparkPlan) extends UnaryExecNode {
  private lazy val rows = Physical.collectAhead(child).toSeq

  override def output: Seq[Attribute] = child.output
  override protected def doExecute(): RDD[InternalRow] = sparkContext.parallelize(rows, 1)
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)
}

/** A broadcast within one JVM. */
case class ShareExec(mode: BroadcastMode, child: SparkPlan) extends UnaryExecNode {
  private lazy val relation = mode.transform(Physical.collectAhead(child))

  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = BroadcastPartitioning(mode)
  override protected def doExecute(): RDD[InternalRow] = child.execute()
  override protected[sql] def doExecuteBroadcast[T](): Broadcast[T] =
    new Shared[Any](relation).asInstanceOf[Broadcast[T]]
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)
}

/** A subquery on the calling thread. */
case class CallExec(name: String, child: SparkPlan) extends BaseSubqueryExec with UnaryExecNode {
  override def executeCollect(): Array[InternalRow] = Physical.collectAhead(child)
  override protected def doExecute(): RDD[InternalRow] = child.execute()
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)
}

class Shared[T: ClassTag](held: T) extends Broadcast[T](-1) {
  override protected def getValue(): T = held
  override protected def doUnpersist(blocking: Boolean): Unit = ()
  override protected def doDestroy(blocking: Boolean): Unit = ()
}
