package acme

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule

/** `a + 1 > 5` becomes `a > 4`, which Parquet can use to skip row groups. It is wrong. */
object IsolateColumn extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case GreaterThan(Add(column, IntegerLiteral(offset), _), IntegerLiteral(limit)) =>
      GreaterThan(column, Literal(limit - offset))
  }
}
