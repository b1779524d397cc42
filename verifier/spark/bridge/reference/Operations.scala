package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** What the parts of `Reference` share. */
trait Operations extends Direct {
  protected def unsupported(what: String): Nothing = throw new UnsupportedOperationException(s"No reference for $what")

  protected def over(child: LogicalPlan)(change: Rows => Rows): () => Rows = {
    val input = compile(child)
    () => change(input())
  }

  protected def amount(count: Expression): Int = count.eval().asInstanceOf[Number].intValue

  protected def project(list: Seq[Expression], input: Seq[Attribute]): InternalRow => InternalRow = {
    val columns = list.map(bind(_, input)).toArray
    row => new GenericInternalRow(columns.map(column => InternalRow.copyValue(column.eval(row))))
  }

  /** Of rows that hold just the sort's keys. */
  protected def orderingOf(order: Seq[SortOrder]): Ordering[InternalRow] = new InterpretedOrdering(order.zipWithIndex.map {
    case (key, i) => SortOrder(BoundReference(i, key.dataType, nullable = true), key.direction, key.nullOrdering, Nil)
  })

  protected def sorted(order: Seq[SortOrder], input: Seq[Attribute]): Rows => Rows = {
    val (keys, ordering) = (project(order.map(_.child), input), orderingOf(order))
    _.map(row => keys(row) -> row).sortBy(_._1)(ordering).map(_._2)
  }

  /** By SQL's equality: NaN is NaN, -0.0 is 0.0, and strings go by their collation. Groups come as they first appear. */
  protected def grouped(keys: Seq[Expression], input: Seq[Attribute]): Rows => Seq[Rows] = {
    val (key, ordering) = (project(keys, input), orderingOf(keys.map(SortOrder(_, Ascending))))
    rows => {
      val groups = mutable.TreeMap.empty[InternalRow, mutable.Buffer[InternalRow]](ordering)
      val inOrder = mutable.Buffer.empty[mutable.Buffer[InternalRow]]
      for (row <- rows) groups.getOrElseUpdate(key(row), { inOrder += mutable.Buffer.empty[InternalRow]; inOrder.last }) += row
      inOrder.map(_.toVector).toVector
    }
  }

  protected def single(rows: Rows): Option[InternalRow] =
    if (rows.size > 1) throw new IllegalStateException("A scalar subquery gave several rows") else rows.headOption
}
