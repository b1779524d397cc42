package verifier.rules

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LogicalPlan}

/** A step of InferFiltersFromConstraints without what it inferred besides IS NOT NULL, which is not under check. */
object OnlyNotNulls extends ((LogicalPlan, LogicalPlan) => LogicalPlan) with PredicateHelper {
  override def apply(before: LogicalPlan, after: LogicalPlan): LogicalPlan = (before, after) match {
    case (Filter(old, oldChild), Filter(condition, child)) if height(before) == height(after) =>
      val written = splitConjunctivePredicates(old)
      val added = splitConjunctivePredicates(condition).filterNot(written.contains)
      Filter((added.filter(isNotNull) :+ old).reduce(And), apply(oldChild, child))
    case (_, Filter(condition, child)) =>
      val kept = apply(before, child)
      splitConjunctivePredicates(condition).filter(isNotNull).reduceOption(And).fold(kept)(Filter(_, kept))
    case _ => after.withNewChildren(before.children.zip(after.children).map { case (b, a) => apply(b, a) })
  }

  private def isNotNull(e: Expression): Boolean = e.isInstanceOf[IsNotNull]

  private def height(plan: LogicalPlan): Int = plan match {
    case Filter(_, child) => 1 + height(child)
    case _ => 0
  }
}
