package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.plans.{InnerLike, LeftAnti, LeftOuter, LeftSemi, RightOuter}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.plans.physical.{Partitioning, SinglePartition}
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy, UnaryExecNode}
import org.apache.spark.sql.types.DataType

/** Uses the freedoms that SQL gives an engine, to tell whether a difference comes only of those. */
object Freedoms extends PredicateHelper {
  /** Evaluates all that no conditional guards: constants up front, and operands that AND, OR or a NULL would skip. */
  def eager(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries { case node =>
    node.expressions.foreach(evaluateConstants)
    node.transformExpressionsUp {
      case e @ (_: BinaryExpression | _: TernaryExpression | _: QuaternaryExpression | _: In) if isPlain(e) =>
        Eager(e.children, Hidden(e))
    }
  }

  /** Tries the conjuncts of each condition in the order that spares the most errors. */
  def lenient(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries {
    case filter: Filter => filter.copy(condition = Lenient(splitConjunctivePredicates(filter.condition)))
    case join: Join => join.copy(condition = join.condition.map(test => Lenient(splitConjunctivePredicates(test))))
  }

  private def isPlain(e: Expression): Boolean = e match {
    case _: ConditionalExpression | _: Unevaluable | _: HigherOrderFunction | _: Let => false
    case _ => Export.isScalar(e) && !Nondeterminism.isCall(e) && !e.foldable
  }

  private def evaluateConstants(e: Expression): Unit = e match {
    case _: TryEval =>
    case _: ConditionalExpression if e.foldable => e.eval()
    case conditional: ConditionalExpression => conditional.alwaysEvaluatedInputs.foreach(evaluateConstants)
    case _ =>
      e.children.foreach(evaluateConstants)
      if (e.foldable && Export.isScalar(e) && !e.isInstanceOf[Unevaluable]) e.eval()
  }

  /** Reorders the input of each node whose answer can depend on the order of its rows. */
  def shuffled(plan: LogicalPlan, number: Int): LogicalPlan = plan.transformUpWithSubqueries {
    case node @ (_: Sort | _: Window | _: Aggregate | _: Sample | _: Distinct | _: SetOperation) => node.mapChildren(Shuffled(number, _))
    case node @ (_: LocalLimit | _: Offset | _: Tail) if !isSorted(node.children.head) =>
      node.mapChildren(Shuffled(number, _))
  }

  /** Without each limit and offset above which more rows going in can only give more rows coming out. */
  def unlimited(plan: LogicalPlan): LogicalPlan = plan match {
    case _: GlobalLimit | _: LocalLimit | _: Offset | _: Tail => unlimited(plan.children.head)
    case _: Project | _: Filter | _: Sort | _: Union | _: Generate | _: RepartitionOperation => plan.mapChildren(unlimited)
    case Join(_, _, _: InnerLike | LeftSemi, _, _) => plan.mapChildren(unlimited)
    case join @ Join(left, _, LeftOuter | LeftAnti, _, _) => join.copy(left = unlimited(left))
    case join @ Join(_, right, RightOuter, _, _) => join.copy(right = unlimited(right))
    case _ => plan
  }

  /** Deals the rows of each table out to several partitions. */
  def spread(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries { case table @ (_: Slot | _: Stored) => Spread(table) }

  private def isSorted(plan: LogicalPlan): Boolean = plan match {
    case sort: Sort => sort.global
    case _ if plan.expressions.exists(SubqueryExpression.hasSubquery) => false
    case _: Project | _: Filter | _: GlobalLimit | _: LocalLimit | _: Offset => isSorted(plan.children.head)
    case _ => false
  }

  object Strategy extends SparkStrategy {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
      case node @ Shuffled(number, child) => Seq(ShuffledExec(number, node.salt, planLater(child)))
      case Spread(child) => Seq(SpreadExec(planLater(child)))
      case Stored(_, child) => Seq(ShuffledExec(ShuffledRows.InOrder, 0, planLater(child)))
      case _ => Nil
    }
  }
}

/** Whether all its conjuncts hold. One that raises matters only if none of the others rejects the row. */
case class Lenient(children: Seq[Expression]) extends Predicate with CodegenFallback {
  override def nullable: Boolean = false
  override def eval(row: InternalRow): Any = {
    val results = children.map(conjunct => Errors.attempt(conjunct.eval(row)))
    !results.exists(_.exists(_ != true)) && results.forall(_.fold(throw _, _ => true))
  }
  override protected def withNewChildrenInternal(fresh: IndexedSeq[Expression]): Expression = copy(children = fresh)
}

case class Hidden(operation: Expression)

case class Eager(children: Seq[Expression], hidden: Hidden) extends Expression with CodegenFallback {
  override def dataType: DataType = hidden.operation.dataType
  override def nullable: Boolean = true
  override def eval(row: InternalRow): Any =
    hidden.operation.withNewChildren(children.map(c => Literal(InternalRow.copyValue(c.eval(row)), c.dataType))).eval(row)
  override protected def withNewChildrenInternal(fresh: IndexedSeq[Expression]): Expression = copy(children = fresh)
}

case class Shuffled(number: Int, child: LogicalPlan) extends UnaryNode {
  /** Two of these above one another must differ in it, or the second would undo the first on two rows. */
  def salt: Int = (child.output.map(_.name), child.collect { case below: Shuffled => below }.size).hashCode
  override def output: Seq[Attribute] = child.output
  override protected def withNewChildInternal(newChild: LogicalPlan): LogicalPlan = copy(child = newChild)
}

case class ShuffledExec(number: Int, salt: Int, child: SparkPlan) extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = SinglePartition
  override protected def doExecute(): RDD[InternalRow] =
    new ShuffledRows(GatherExec(SinglePartition, child).execute(), number, salt, output.map(_.dataType))
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)
}

object ShuffledRows {
  val Reversed = 1
  val InOrder = 2
  /** Another order for each database of the request: by each column, up and down, and then at random. */
  val ByPosition = -1

  /** Any number but those with names gives a random order. */
  def reordered(rows: Seq[InternalRow], number: Int, salt: Int, types: Seq[DataType]): Seq[InternalRow] = {
    def random(seed: Int) = new scala.util.Random(scala.util.hashing.byteswap64(seed * 1000003L + salt)).shuffle(rows)
    val (column, isDescending) = (Slots.position / 2, Slots.position % 2 == 1)
    number match {
      case Reversed => rows.reverse
      case InOrder => rows
      case ByPosition if column < types.size =>
        val sorted = rows.map(row => Json.write(Values.writeRow(row, types)(column)) -> row).sortBy(_._1).map(_._2)
        if (isDescending) sorted.reverse else sorted
      case ByPosition => random(-Slots.position)
      case _ => random(number)
    }
  }
}

/** It reads every row. */
class ShuffledRows(input: RDD[InternalRow], number: Int, salt: Int, types: Seq[DataType]) extends OnePartitionRDD(input.sparkContext) {
  override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] = {
    ShuffledRows.reordered(input.partitions.toVector.flatMap(input.iterator(_, task).map(_.copy())), number, salt, types).iterator
  }
}

case class Spread(child: LogicalPlan) extends UnaryNode {
  override def output: Seq[Attribute] = child.output
  override protected def withNewChildInternal(newChild: LogicalPlan): LogicalPlan = copy(child = newChild)
}

case class SpreadExec(child: SparkPlan) extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override protected def doExecute(): RDD[InternalRow] = new SpreadRows(child.execute())
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)
}

case class NumberedPartition(index: Int) extends Partition

class SpreadRows(input: RDD[InternalRow]) extends RDD[InternalRow](input.sparkContext, Nil) {
  private val width = 4
  private val whole = input.partitions(0)
  override protected def getPartitions: Array[Partition] = Array.tabulate(width)(NumberedPartition)
  override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] =
    input.iterator(whole, task).zipWithIndex.collect { case (row, i) if i % width == split.index => row }
}
