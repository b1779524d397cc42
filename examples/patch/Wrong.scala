package acme

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule

/** A patch that adds a bug of its own: `0 - x` is not `x`. */
object DropArithmetic extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case Multiply(x, zero @ IntegerLiteral(0), _) => zero
    case Subtract(IntegerLiteral(0), x, _) => x
  }
}
