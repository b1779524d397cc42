package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.{DataType, NullType}

/**
 * Stands in a law for any expression of its arguments, so that Spark's analyzer can type the law. Only the sessions
 * that analyze laws have it, as `verifier_hole('x', occurrence, CAST(NULL AS type), arguments...)`.
 */
case class VerifierHole(hole: String, occurrence: String, left: Expression, right: Expression)
    extends BinaryExpression with Unevaluable {
  def this(args: Seq[Expression]) =
    this(args(0).eval().toString, args(1).eval().toString, HoleType(args(2).dataType), HoleArguments(args.drop(3)))

  override def dataType: DataType = left.dataType
  override def nullable: Boolean = true
  override def sql: String = hole
  override protected def withNewChildrenInternal(l: Expression, r: Expression): Expression = copy(left = l, right = r)
}

/** Being named, it gives a hole's collation the strength of a column's. */
case class HoleType(dataType: DataType) extends LeafExpression with NamedExpression with Unevaluable {
  override def nullable: Boolean = true
  override def name: String = "hole"
  override def exprId: ExprId = ExprId(0)
  override def qualifier: Seq[String] = Nil
  override def toAttribute: Attribute = AttributeReference(name, dataType)(exprId)
  override def newInstance(): NamedExpression = this
}

/** Having no type, it keeps the arguments' collations from bearing on the hole's. */
case class HoleArguments(children: Seq[Expression]) extends Expression with Unevaluable {
  override def dataType: DataType = NullType
  override def nullable: Boolean = true
  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): Expression = copy(newChildren)
}
