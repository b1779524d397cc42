package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical._

/**
 * Puts a constant in place of each column that nothing reads. Spark never computes those, so an error in one neither
 * excuses a rewrite nor counts against it. Spark's own ColumnPruning is not used: it reshapes the plan, and is under check.
 */
class Unread {
  /** For each CTE, the positions that some reference reads. */
  private val cteColumns = mutable.Map.empty[Long, Set[Int]].withDefaultValue(Set.empty)

  def prune(plan: LogicalPlan): LogicalPlan = prune(plan, plan.outputSet)

  private def prune(plan: LogicalPlan, read: AttributeSet): LogicalPlan = plan match {
    case project: Project =>
      val columns = project.projectList.map(blanked(_, read))
      below(project.copy(projectList = columns), AttributeSet(columns.filter(c => read.contains(c)).flatMap(_.references)))
    case aggregate: Aggregate =>
      val kept = aggregate.copy(aggregateExpressions = aggregate.aggregateExpressions.map(blanked(_, read)))
      val needed = kept.aggregateExpressions.filter(c => read.contains(c)) ++ kept.groupingExpressions
      below(kept, AttributeSet(needed.flatMap(_.references)))
    case window: Window if window.windowExpressions.exists(e => blanked(e, read) ne e) =>
      val columns = window.windowExpressions.map(blanked(_, read))
      val kept = window.windowExpressions.filter(e => columns.exists(_ eq e))
      val input = if (kept.isEmpty) window.child else window.copy(windowExpressions = kept)
      Project(window.child.output ++ columns.map(c => if (kept.exists(_ eq c)) c.toAttribute else c), prune(input, read))
    case expand: Expand =>
      below(expand, AttributeSet(expand.projections.flatMap(row => positions(expand, read).toSeq.flatMap(row(_).references))))
    case union: Union => union.mapChildren(at(_, positions(union, read)))
    case cte: WithCTE =>
      // A definition is read by the query and by later definitions, so those go first.
      val query = prune(cte.plan, read)
      val definitions = cte.cteDefs.reverse.map(d => d.copy(child = at(d.child, cteColumns(d.id))))
      cte.copy(plan = query, cteDefs = definitions.reverse)
    case reference: CTERelationRef =>
      cteColumns(reference.cteId) ++= positions(reference, read)
      reference
    case _: Filter | _: Join | _: LateralJoin | _: Sort | _: Window | _: Generate | _: GlobalLimit | _: LocalLimit |
         _: Offset | _: SubqueryAlias | _: View | _: ResolvedHint | _: RepartitionOperation | _: RebalancePartitions =>
      below(plan, read ++ plan.references)
    case _ => below(plan, plan.inputSet)
  }

  private def below(node: LogicalPlan, read: AttributeSet): LogicalPlan = node.mapChildren(prune(_, read)).transformExpressions {
    case exists: Exists => exists.withNewPlan(prune(exists.plan, AttributeSet.empty))
    case subquery: SubqueryExpression => subquery.withNewPlan(prune(subquery.plan))
  }

  private def positions(plan: LogicalPlan, read: AttributeSet): Set[Int] =
    plan.output.zipWithIndex.collect { case (column, i) if read.contains(column) => i }.toSet

  private def at(plan: LogicalPlan, positions: Set[Int]): LogicalPlan = prune(plan, AttributeSet(positions.toSeq.map(plan.output)))

  private def blanked(column: NamedExpression, read: AttributeSet): NamedExpression = column match {
    case alias: Alias if !read.contains(alias) && !(alias.child.isInstanceOf[LeafExpression] && alias.deterministic) =>
      Errors.attempt(Literal.default(alias.dataType)).fold(_ => alias, blank => alias.withNewChildren(Seq(blank)).asInstanceOf[Alias])
    case _ => column
  }
}
