package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.expressions.{Expression, Unevaluable}
import org.apache.spark.sql.types.DataType

/**
 * Stands in a law for any expression of its children, so that Spark's analyzer can type the law. Only the sessions
 * that analyze laws have it, as `verifier_hole('x', occurrence, CAST(NULL AS type), children...)`.
 */
case class VerifierHole(hole: String, occurrence: String, dataType: DataType, children: Seq[Expression])
    extends Expression with Unevaluable {
  def this(args: Seq[Expression]) = this(args(0).eval().toString, args(1).eval().toString, args(2).dataType, args.drop(3))

  override def nullable: Boolean = true
  override def prettyName: String = hole
  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): Expression = copy(children = newChildren)
}
