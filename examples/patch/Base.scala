package acme

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule

/** The rule before any patch. Its old bug: `NULL * 0` is NULL, not 0. */
object DropArithmetic extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case Multiply(x, zero @ IntegerLiteral(0), _) => zero
  }
}
