package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.plans.logical.{Window, WindowGroupLimit}
import org.apache.spark.sql.types._

/** Each row's frame is found and aggregated anew. */
trait Windows extends Groups {
  /** Of a sorted partition, and a position in it. */
  private type AtRow[T] = (Rows, Int) => T

  protected def compileWindow(node: Window): () => Rows = {
    val input = node.child.output
    val calls = node.windowExpressions.flatMap(_.collect { case call: WindowExpression => call })
    val slots = calls.map(call => AttributeReference("slot", call.dataType)())
    val results = node.windowExpressions.map(_.transformDown { case call: WindowExpression => slots(calls.indexOf(call)) })
    val (values, result) = (calls.map(valueOf(_, node.orderSpec, input)), project(input ++ results, input ++ slots))
    val partitionsOf = partitions(node.partitionSpec, node.orderSpec, input)
    over(node.child)(partitionsOf(_).flatMap { rows =>
      rows.indices.map(i => result(new JoinedRow(rows(i), InternalRow.fromSeq(values.map(_(rows, i))))))
    })
  }

  protected def compileGroupLimit(node: WindowGroupLimit): () => Rows = {
    val input = node.child.output
    val rank = ranking(node.rankLikeFunction.asInstanceOf[AggregateWindowFunction], input)
    val partitionsOf = partitions(node.partitionSpec, node.orderSpec, input)
    over(node.child)(partitionsOf(_).flatMap { rows =>
      rows.indices.filter(i => rank(rows.size, rows.take(i + 1)).asInstanceOf[Int] <= node.limit).map(rows)
    })
  }

  private def partitions(keys: Seq[Expression], order: Seq[SortOrder], input: Seq[Attribute]): Rows => Seq[Rows] =
    sorted(keys.map(SortOrder(_, Ascending)) ++ order, input).andThen(grouped(keys, input))

  private def valueOf(call: WindowExpression, order: Seq[SortOrder], input: Seq[Attribute]): AtRow[Any] = {
    lazy val frame = frameOf(call.windowSpec.frameSpecification.asInstanceOf[SpecifiedWindowFrame], order, input)
    call.windowFunction match {
      case shift: FrameLessOffsetWindowFunction =>
        val (value, default, offset) = (bind(shift.input, input), bind(shift.default, input), amount(shift.offset))
        (rows, i) => {
          val onward = if (offset < 0) rows.take(i).reverse else rows.drop(i + offset.min(1))
          val values = onward.iterator.map(row => InternalRow.copyValue(value.eval(row))).filter(_ != null || !shift.ignoreNulls || offset == 0)
          val found = values.drop((offset.abs - 1).max(0))
          if (found.hasNext) found.next() else InternalRow.copyValue(default.eval(rows(i)))
        }
      case function: AggregateWindowFunction =>
        val (value, rowsOf) = (ranking(function, input), frame)
        (rows, i) => value(rows.size, rowsOf(rows, i))
      case aggregate: AggregateExpression =>
        val (value, rowsOf) = (aggregation(aggregate, input), frame)
        (rows, i) => value(rowsOf(rows, i))
      case other => unsupported(other.nodeName)
    }
  }

  /** Of the size of the partition, and the frame. */
  private def ranking(function: AggregateWindowFunction, input: Seq[Attribute]): (Int, Rows) => Any = {
    val size = function match { case sized: SizeBasedWindowFunction => sized.n; case _ => AttributeReference("n", IntegerType)() }
    val buffer = function.aggBufferAttributes :+ size
    val (initial, update) = (project(function.initialValues, Seq(size)), project(updates(function), buffer ++ input))
    val value = bind(function.evaluateExpression, buffer)
    (count, rows) => {
      def sized(state: InternalRow) = new JoinedRow(state, InternalRow(count))
      value.eval(sized(rows.foldLeft(initial(InternalRow(count)))((state, row) => update(new JoinedRow(sized(state), row)))))
    }
  }

  private def frameOf(frame: SpecifiedWindowFrame, order: Seq[SortOrder], input: Seq[Attribute]): AtRow[Rows] = {
    val (keys, ordering) = (project(order.map(_.child), input), orderingOf(order))
    // Whether the row at a position lies before the bound, at it, or after it.
    def side(bound: Expression): AtRow[Int => Int] = (frame.frameType, bound) match {
      case (_, UnboundedPreceding) => (_, _) => _ => 1
      case (_, UnboundedFollowing) => (_, _) => _ => -1
      case (RowFrame, _) => (_, i) => _.toLong.compare(i.toLong + (if (bound == CurrentRow) 0 else amount(bound)))
      case _ =>
        val edge = if (bound == CurrentRow) keys else project(Seq(shifted(order.head, bound)), input)
        (rows, i) => j => ordering.compare(keys(rows(j)), edge(rows(i)))
    }
    val (lower, upper) = (side(frame.lower), side(frame.upper))
    (rows, i) => rows.indices.filter(j => lower(rows, i)(j) >= 0 && upper(rows, i)(j) <= 0).map(rows)
  }

  // What lies past the end of a type is not defined, so such a frame raises.
  private def shifted(key: SortOrder, offset: Expression): Expression = key.dataType match {
    case _: IntegralType | FloatType | DoubleType if offset.dataType == key.dataType =>
      val (mode, step) = (EvalMode.ANSI, if (key.direction == Ascending) offset else UnaryMinus(offset))
      Add(key.child, step, mode)
    case other => unsupported(s"a RANGE frame over ${other.typeName}")
  }
}
