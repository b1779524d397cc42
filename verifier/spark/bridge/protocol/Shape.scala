package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable
import scala.util.hashing.MurmurHash3

import org.apache.spark.sql.catalyst.expressions.{AttributeReference, ExprId, Literal}
import org.apache.spark.sql.catalyst.plans.logical.{Join, LogicalPlan}
import org.apache.spark.sql.types.DataType

/** A hash of a plan that overlooks its ids, and is the same in every JVM. It only counts and steers cases. */
object Shape {
  /** Of its nodes and kinds of join alone. */
  def outline(plan: LogicalPlan): Int = plan.collectWithSubqueries {
    case join: Join => join.joinType.getClass.getSimpleName
    case node => node.nodeName
  }.hashCode

  def of(plan: Product): Int = {
    val ids = mutable.Map.empty[Any, Int]
    def numbered(id: Any): Int = ids.getOrElseUpdate(id, ids.size)
    def all(items: Iterator[Any], name: String): Int = MurmurHash3.orderedHash(items.map(hash), name.hashCode)
    def hash(value: Any): Int = value match {
      case column: AttributeReference => numbered(column.exprId)
      case id: ExprId => numbered(id)
      case Literal(constant, t) => (String.valueOf(Literal(constant, t)) + t.catalogString).hashCode
      case t: DataType => t.catalogString.hashCode
      // Plans hold a Long only as the id of a CTE or a `With`, or as a seed.
      case id: Long => numbered(id)
      case name: String => if (name.startsWith("_common_expr")) 0 else name.hashCode
      case _: Number | _: Boolean | _: Enumeration#Value => value.toString.hashCode
      case members: Set[_] => members.map(String.valueOf(_).takeWhile(_ != '@')).hashCode
      case items: Iterable[_] => all(items.iterator, "")
      case product: Product => all(product.productIterator, product.productPrefix)
      case _ => 0
    }
    hash(plan)
  }
}
