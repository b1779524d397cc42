package narrow

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.types._

/** Right. No generated query has a column of that name. */
object HalfReached extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case Not(IsNaN(column: Attribute)) if column.name == "unheard_of" =>
      if (column.nullable) Not(IsNaN(column)) else Literal(true) // never reached
    case BitwiseNot(BitwiseNot(operand)) => operand
  }
}

/** Wrong for one pair of types alone: a FLOAT cannot tell all INTs apart. */
object ComparesBeforeCast extends Rule[LogicalPlan] {
  private def isExact(from: DataType, to: DataType) =
    Set[DataType](ByteType, ShortType, IntegerType)(from) && (to == FloatType || to == DoubleType)

  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case EqualTo(Cast(left, to, _, _), Cast(right, _, _, _)) if left.dataType == right.dataType && isExact(left.dataType, to) =>
      EqualTo(left, right)
  }
}

/** Wrong for NULL. It marks the nodes that it has seen, as some of Spark's rules do. */
object MarksItsNodes extends Rule[LogicalPlan] {
  private val Seen = TreeNodeTag[Unit]("seen")

  override def apply(plan: LogicalPlan): LogicalPlan =
    if (plan.collectLeaves().exists(_.getTagValue(Seen).nonEmpty)) plan else {
      plan.collectLeaves().foreach(_.setTagValue(Seen, ()))
      plan.transformAllExpressions { case EqualTo(a, b) if a.semanticEquals(b) => Literal(true) }
    }
}

object ThrowsOnOneConstant extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case IntegerLiteral(4711) => throw new IllegalStateException("4711")
  }
}
