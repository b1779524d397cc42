package org.apache.spark.sql.catalyst.verifier

import scala.util.DynamicVariable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.types.DataType

/** The reference meaning of `With`. It shares no code with the lazy-with rule, which is under check. */
case class Let(id: Long, left: Expression, right: Expression) extends BinaryExpression with CodegenFallback {
  override def dataType: DataType = right.dataType
  override def nullable: Boolean = right.nullable
  override def foldable: Boolean = false
  override def eval(row: InternalRow): Any = {
    val outer = Unoptimized.scope.value
    lazy val definition = Unoptimized.scope.withValue(outer)(left.eval(row))
    Unoptimized.scope.withValue(outer + (id -> (() => definition)))(right.eval(row))
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression): Expression = copy(id, l, r)
}

case class LetRef(id: Long, dataType: DataType, nullable: Boolean) extends LeafExpression with CodegenFallback {
  override def eval(row: InternalRow): Any = Unoptimized.scope.value(id)()
}

object Unoptimized {
  val scope = new DynamicVariable[Map[Long, () => Any]](Map.empty)

  def lower(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries {
    case limit @ (_: GlobalLimit | _: LocalLimit | _: Offset) => limit.mapExpressions(asLiteral)
    case node => node.transformExpressionsDown(Compat.withAsLet.orElse {
      case frame: SpecifiedWindowFrame => frame.mapChildren(asLiteral)
      case offset: OffsetWindowFunction => offset.mapChildren(c => if (c eq offset.offset) asLiteral(c) else c)
    })
  }

  /** A hint changes no answer, and could lead to an operator that does. */
  def withoutHints(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries {
    case join: Join if join.hint != JoinHint.NONE => join.copy(hint = JoinHint.NONE)
  }

  // The planner takes only a literal as a limit or as the bound of a frame.
  private def asLiteral(e: Expression): Expression = if (e.foldable) Literal(e.eval(), e.dataType) else e
}
