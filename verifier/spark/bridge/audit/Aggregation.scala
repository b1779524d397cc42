package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans.logical.Aggregate

/**
 * One group. A single partition is folded straight into the result, as a window does it. Several get a buffer each, which
 * are merged in order into a new one, as a shuffle does it. Unless it `shipsBuffers`, they are not serialized between.
 */
class Aggregation(node: Aggregate, generated: Boolean, shipsBuffers: Boolean) extends Evaluator {
  private trait Steps {
    def initial(): InternalRow
    def update(buffer: InternalRow, row: InternalRow): Unit
    def merge(buffer: InternalRow, other: InternalRow): Unit
    def value(buffer: InternalRow): Any
  }

  private val input = node.child.output
  private val calls = node.aggregateExpressions.head.collect { case call: AggregateExpression => call }.distinct
  private val functions = calls.map(_.aggregateFunction).map {
    case declared: DeclarativeAggregate => declarative(declared)
    case function: ImperativeAggregate => imperative(function)
  }
  private val result = Evaluator.valueOf(node.aggregateExpressions.head.transformDown {
    case call: AggregateExpression => BoundReference(calls.indexOf(call), call.dataType, nullable = true)
  }, generated = false)

  require(calls.forall(call => !call.isDistinct && call.filter.isEmpty), "Only real jobs run DISTINCT and FILTER")

  override def apply(partitions: Seq[Seq[InternalRow]]): Seq[InternalRow] = {
    val values = functions.map { steps =>
      def folded(rows: Seq[InternalRow], step: (InternalRow, InternalRow) => Unit) = {
        val buffer = steps.initial()
        rows.foreach(step(buffer, _))
        buffer
      }
      val buffers = partitions.map(folded(_, steps.update))
      steps.value(if (buffers.size == 1) buffers.head else folded(buffers, steps.merge))
    }
    Seq(new GenericInternalRow(Array[Any](result(InternalRow.fromSeq(values)))))
  }

  private def declarative(function: DeclarativeAggregate): Steps = new Steps {
    private val slots = function.aggBufferAttributes
    private def bound(e: Expression, beside: Seq[Attribute]) = BindReferences.bindReference(lowered(e), slots ++ beside)
    private def assigning(values: Seq[Expression], beside: Seq[Attribute]): (InternalRow, InternalRow) => Unit = {
      val each = values.zipWithIndex.collect { case (e, i) if e != NoOp => i -> Evaluator.valueOf(bound(e, beside), generated) }.toList
      (buffer, row) => {
        val next = each.map { case (i, value) => i -> InternalRow.copyValue(value(new JoinedRow(buffer, row))) }
        next.foreach { case (i, value) => buffer.update(i, value) }
      }
    }
    private val start = function.initialValues.map(e => Evaluator.valueOf(bound(e, Nil), generated = false)).toList
    private val updating = assigning(function.updateExpressions, input)
    private lazy val merging = assigning(function.mergeExpressions, function.inputAggBufferAttributes)
    private val evaluating = Evaluator.valueOf(bound(function.evaluateExpression, Nil), generated)

    def initial(): InternalRow = new GenericInternalRow(start.map(value => InternalRow.copyValue(value(null))).toArray[Any])
    def update(buffer: InternalRow, row: InternalRow): Unit = updating(buffer, row)
    def merge(buffer: InternalRow, other: InternalRow): Unit = merging(buffer, other)
    def value(buffer: InternalRow): Any = evaluating(buffer)
  }

  private def lowered(e: Expression): Expression = e.transformDown(Compat.withAsLet)

  private def imperative(function: ImperativeAggregate): Steps = new Steps {
    private val bound = Evaluator.fresh(BindReferences.bindReference(function, input))
      .withNewMutableAggBufferOffset(0).withNewInputAggBufferOffset(0)

    def initial(): InternalRow = {
      val buffer = new SpecificInternalRow(bound.aggBufferAttributes.map(_.dataType))
      bound.initialize(buffer)
      buffer
    }
    def update(buffer: InternalRow, row: InternalRow): Unit = bound.update(buffer, row)
    def merge(buffer: InternalRow, other: InternalRow): Unit = bound match {
      case typed: TypedImperativeAggregate[_] if shipsBuffers =>
        typed.serializeAggregateBufferInPlace(other)
        // A shuffle copies the bytes, so `serialize` may reuse them.
        typed.merge(buffer, InternalRow(other.getBinary(0).clone()))
      case typed: TypedImperativeAggregate[_] => typed.mergeBuffersObjects(buffer, other)
      case _ => bound.merge(buffer, other)
    }
    def value(buffer: InternalRow): Any = bound.eval(buffer)
  }
}
