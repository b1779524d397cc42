package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.analysis.{EliminateSubqueryAliases, EliminateView}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule

/** A plan without the operands that Spark sees to be needless, as it does in `a / b > 0 OR true`. */
object Simplified {
  private val Preparing = Seq(
    ReplaceExpressions, EliminateSubqueryAliases, EliminateView, CollapseProject, FoldablePropagation, ConstantFolding)
  private val Dropping = Seq(
    NullPropagation, NullDownPropagation, ConstantPropagation, OptimizeIn, BooleanSimplification, SimplifyConditionals,
    PushFoldableIntoBranches, SimplifyBinaryComparison, ReplaceNullWithFalseInPredicate, SimplifyExtractValueOps,
    EliminateAggregateFilter, OptimizeRand)
  private val Passes = 10

  /** None if nothing that may raise is dropped. */
  def of(plan: LogicalPlan): Option[LogicalPlan] = {
    val running = plan.transformUpWithSubqueries { case node =>
      node.transformExpressions { case clock: Clock => clock.copy(foldable = false) }
    }
    val prepared = applied(Preparing, running)
    Some(applied(Preparing ++ Dropping, prepared)).filter(simple => operators(prepared).diff(operators(simple)).nonEmpty)
  }

  private def applied(rules: Seq[Rule[LogicalPlan]], plan: LogicalPlan): LogicalPlan = {
    def pass(input: LogicalPlan): LogicalPlan = {
      val inner = AsWritten.lower(input).transformAllExpressions { case s: SubqueryExpression => s.withNewPlan(pass(s.plan)) }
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
