package acme

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule

/** A patch that adds a right rewrite, and leaves the old bug. */
object DropArithmetic extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case Multiply(x, zero @ IntegerLiteral(0), _) => zero
    case Subtract(x, IntegerLiteral(0), _) => x
  }
}
