package acme

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.types._

/** `IF(x = y, x, y)` becomes `y`, under the guards that `verifier prove` found for that law. */
object DropEqualBranch extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case If(EqualTo(x, y), ifEqual, otherwise)
        if ifEqual == x && otherwise == y && x.deterministic && y.deterministic && equalIsIdentical(y.dataType) => y
  }

  /** Not so for floats and collated strings. A type that is not listed is left alone. */
  private def equalIsIdentical(dataType: DataType): Boolean = dataType match {
    case ByteType | ShortType | IntegerType | LongType | _: DecimalType | BooleanType | DateType | TimestampType => true
    case _ => dataType == StringType
  }
}
