package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.analysis.{EliminateSubqueryAliases, EliminateView}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer._
import org.apache.spark.sql.catalyst.plans.logical.{ConstraintHelper, Filter, Join, LogicalPlan}
import org.apache.spark.sql.catalyst.rules.Rule

/** A plan without what Spark spares itself: an operand, as in `a / b > 0 OR true`, or a row, as `a / b > c` on a NULL `c`. */
object Simplified extends ConstraintHelper with PredicateHelper {
  private val Preparing = Seq(
    ReplaceExpressions, EliminateSubqueryAliases, EliminateView, CollapseProject, FoldablePropagation, ConstantFolding)
  private val Dropping = Seq(
    NullPropagation, NullDownPropagation, ConstantPropagation, OptimizeIn, BooleanSimplification, SimplifyConditionals,
    PushFoldableIntoBranches, SimplifyBinaryComparison, ReplaceNullWithFalseInPredicate, SimplifyExtractValueOps,
    EliminateAggregateFilter, OptimizeRand)
  private val Passes = 10

  /** None if nothing that may raise is spared. */
  def of(plan: LogicalPlan): Option[LogicalPlan] = {
    val running = plan.transformUpWithSubqueries { case node =>
      node.transformExpressions { case clock: Clock => clock.copy(foldable = false) }
    }
    val prepared = applied(Preparing, running)
    val simple = applied(Preparing ++ Dropping, prepared)
    val guarded = simple.transformUpWithSubqueries {
      case filter: Filter => filter.copy(condition = rejectingNulls(filter.condition))
      case join: Join => join.copy(condition = join.condition.map(rejectingNulls))
    }
    Some(guarded).filter(_ => operators(prepared).diff(operators(simple)).nonEmpty || !guarded.fastEquals(simple))
  }

  /** With the IS NOT NULL that Spark infers. Those come last, so that the condition may still raise, but need not. */
  private def rejectingNulls(condition: Expression): Expression = {
    val onSeveralColumns = splitConjunctivePredicates(condition).filter(_.references.size > 1)
    constructIsNotNullConstraints(ExpressionSet(onSeveralColumns), Nil).toSeq.sortBy(_.sql).foldLeft(condition)(And)
  }

  private def applied(rules: Seq[Rule[LogicalPlan]], plan: LogicalPlan): LogicalPlan = {
    def pass(input: LogicalPlan): LogicalPlan = {
      val inner = Unoptimized.lower(input).transformAllExpressions { case s: SubqueryExpression => s.withNewPlan(pass(s.plan)) }
      // Folding a constant may raise.
      rules.foldLeft(inner)((current, rule) => Errors.attempt(rule(current)).getOrElse(current))
    }
    Iterator.iterate(plan)(pass).take(Passes).sliding(2).collectFirst { case Seq(old, next) if next.fastEquals(old) => next }
      .getOrElse(pass(plan))
  }

  private def operators(plan: LogicalPlan): Seq[String] = plan.collectWithSubqueries { case node =>
    node.expressions.flatMap(_.collect { case e if mayRaise(e) => e.nodeName })
  }.flatten

  private def mayRaise(e: Expression): Boolean = e match {
    case _: LeafExpression | _: Alias | _: And | _: Or | _: Not | _: BinaryComparison | _: In | _: IsNull | _: IsNotNull => false
    case _: ConditionalExpression => false
    case _ => true
  }
}
