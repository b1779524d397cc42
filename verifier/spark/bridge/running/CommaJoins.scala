package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.InnerLike
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.types.StringType

/**
 * Unoptimized, `FROM a, b, c, d WHERE ...` would build every combination of rows. This drops a combination as soon as
 * the WHERE is sure to reject it without raising. The WHERE itself stays, and so does the order of the rows.
 */
object CommaJoins extends PredicateHelper {
  private val FewestTables = 4

  def filteredEarly(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries {
    case filter @ Filter(condition, joins) if tables(joins) >= FewestTables && filter.deterministic =>
      val conjuncts = splitConjunctivePredicates(condition)
      val leading = conjuncts.takeWhile(cannotRaise)
      // After a NULL, AND goes on to the conjunct that may raise.
      val tests = if (leading.size == conjuncts.size) leading else leading.map(test => Not(EqualNullSafe(test, Literal.FalseLiteral)))
      filter.copy(child = filtered(joins, tests.filterNot(_.exists(e => e.isInstanceOf[PlanExpression[_]] || e.isInstanceOf[OuterReference]))))
  }

  private def tables(plan: LogicalPlan): Int = plan match {
    case Join(left, right, _: InnerLike, None, _) => tables(left) + tables(right)
    case _ => 1
  }

  private def filtered(plan: LogicalPlan, tests: Seq[Expression]): LogicalPlan = {
    val own = tests.filter(_.references.subsetOf(plan.outputSet))
    val isJoin = tables(plan) > 1
    val here = own.filterNot(test => isJoin && plan.children.exists(side => test.references.subsetOf(side.outputSet)))
    val input = if (isJoin) plan.mapChildren(filtered(_, own)) else plan
    here.reduceOption(And).fold(input)(Filter(_, input))
  }

  private def cannotRaise(e: Expression): Boolean = e match {
    case _ if Errors.attempt(e.foldable && !e.exists(_.isInstanceOf[RuntimeReplaceable]) && { e.eval(); true }).contains(true) => true
    // Spark runs a subquery up front or as a join, whatever the conjuncts beside it do.
    case _: Attribute | _: OuterReference | _: LetRef | _: SubqueryExpression => true
    case replaceable: RuntimeReplaceable => cannotRaise(replaceable.replacement)
    case _ if Compat.withAsLet.isDefinedAt(e) => cannotRaise(Compat.withAsLet(e))
    case cast: Cast => Cast.canUpCast(cast.child.dataType, cast.dataType) && cannotRaise(cast.child)
    case Like(text, Literal(pattern, StringType), escape) => !String.valueOf(pattern).contains(escape) && cannotRaise(text)
    case _: BinaryComparison | _: And | _: Or | _: Not | _: IsNull | _: IsNotNull | _: In | _: InSet | _: InSubquery |
         _: Let | _: Coalesce | _: Substring => e.children.forall(cannotRaise)
    case _ => false
  }
}
