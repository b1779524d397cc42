package acme

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule

/** Right where an overflow of the sum raises, and the new limit is itself an INT. */
object IsolateColumnFixed extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case GreaterThan(sum @ Add(column, IntegerLiteral(offset), _), IntegerLiteral(limit))
        if sum.evalMode == EvalMode.ANSI && (limit.toLong - offset).isValidInt =>
      GreaterThan(column, Literal(limit - offset))
  }
}
