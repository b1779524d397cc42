// Rules on logical plans. Those named Wrong... change some answer; those named Right... do not.
package plans

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.types._

private[plans] object Shapes extends PredicateHelper {
  def conjuncts(e: Expression): Seq[Expression] = splitConjunctivePredicates(e)

  def plain(e: Expression): Boolean = e.deterministic && !SubqueryExpression.hasSubquery(e)

  def integral(e: Expression): Boolean = Seq(ByteType, ShortType, IntegerType, LongType).contains(e.dataType)

  def readsOnly(e: Expression, plan: LogicalPlan): Boolean =
    plain(e) && e.references.nonEmpty && e.references.subsetOf(plan.outputSet)

  def isDistinct(plan: LogicalPlan): Boolean = plan match {
    case a: Aggregate =>
      a.groupingExpressions.nonEmpty && a.aggregateExpressions.forall(_.isInstanceOf[Attribute]) &&
        ExpressionSet(a.groupingExpressions) == ExpressionSet(a.aggregateExpressions)
    case _ => false
  }

  def calls(a: Aggregate): Seq[AggregateExpression] =
    a.aggregateExpressions.flatMap(_.collect { case e: AggregateExpression => e })

  // The function behind an output column that is a bare aggregate call.
  def functionOf(a: Aggregate, column: Expression): Option[AggregateFunction] =
    a.aggregateExpressions.collectFirst {
      case named @ Alias(e: AggregateExpression, _)
          if named.toAttribute.semanticEquals(column) && !e.isDistinct && e.filter.isEmpty && plain(e) =>
        e.aggregateFunction
    }

  def mapCalls(a: Aggregate)(f: PartialFunction[Expression, Expression]): Seq[NamedExpression] =
    a.aggregateExpressions.map(_.transformUp(f).asInstanceOf[NamedExpression])

  // Looks through a projection that only selects columns.
  object Pruned {
    def unapply(plan: LogicalPlan): Some[LogicalPlan] = plan match {
      case Project(list, child) if list.forall(_.isInstanceOf[Attribute]) => Some(child)
      case _ => Some(plan)
    }
  }

  // Puts `node` where Pruned found a node in `plan`.
  def replacePruned(plan: LogicalPlan, node: LogicalPlan): LogicalPlan = plan match {
    case p: Project => p.copy(child = node)
    case _ => node
  }
}
import Shapes._

// Drops an unused left join to an aggregate when the join fixes some grouping key, not all of them.
object WrongUnusedLeftJoin extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case p @ Project(_, Join(left, Pruned(a: Aggregate), LeftOuter, Some(condition), _))
        if p.references.subsetOf(left.outputSet) && a.groupingExpressions.exists(fixed(_, condition, left)) =>
      p.copy(child = left)
  }
  private def fixed(key: Expression, condition: Expression, left: LogicalPlan) = conjuncts(condition).exists {
    case EqualTo(x, y) => (x.semanticEquals(key) && readsOnly(y, left)) || (y.semanticEquals(key) && readsOnly(x, left))
    case _ => false
  }
}

// Reassociates two left joins without checking that the upper condition rejects a padded middle row.
object WrongLeftJoinAssociation extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case top @ Join(Pruned(Join(a, b, LeftOuter, lower, JoinHint.NONE)), c, LeftOuter, Some(upper), JoinHint.NONE)
        if plain(upper) && upper.references.subsetOf(b.outputSet ++ c.outputSet) &&
          upper.references.exists(b.outputSet.contains) =>
      Project(top.output, Join(a, Join(b, c, LeftOuter, Some(upper), JoinHint.NONE), LeftOuter, lower, JoinHint.NONE))
  }
}

// Pushes a top-k into the left side of a left join when only the leading sort keys come from that side.
object WrongTopKThroughLeftJoin extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case limit @ LocalLimit(n @ IntegerLiteral(k), Pruned(s: Sort)) if s.global => s.child match {
      case Pruned(j: Join) if j.joinType == LeftOuter && readsOnly(s.order.head, j.left) && j.left.maxRows.forall(_ > k) =>
        val top = Limit(n, Sort(s.order.takeWhile(readsOnly(_, j.left)), true, j.left))
        limit.copy(child = replacePruned(limit.child, s.copy(child = replacePruned(s.child, j.copy(left = top)))))
      case _ => limit
    }
  }
}

// Turns HAVING max(x) > c into WHERE x > c although the other aggregates need the rows it removes.
object WrongHavingMaxToWhere extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case f @ Filter(condition, a: Aggregate) if a.groupingExpressions.nonEmpty =>
      val moves = conjuncts(condition).flatMap {
        case c @ (GreaterThan(_, _: Literal) | GreaterThanOrEqual(_, _: Literal)) =>
          functionOf(a, c.children.head).collect { case Max(x) => c -> c.withNewChildren(Seq(x, c.children(1))) }
        case _ => None
      }
      moves.headOption.fold[LogicalPlan](f) { case (having, where) =>
        val below = a.copy(child = Filter(where, a.child))
        conjuncts(condition).filterNot(_ == having).reduceOption(And).fold[LogicalPlan](below)(Filter(_, below))
      }
  }
}

// Merges a sum of per-group counts into one count, which is 0 and not NULL when there are no groups.
object WrongSumOfCounts extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case outer: Aggregate if outer.groupingExpressions.isEmpty && calls(outer).nonEmpty => outer.child match {
      case Pruned(inner: Aggregate) if calls(outer).forall(count(_, inner).isDefined) =>
        val merged = mapCalls(outer) { case e: AggregateExpression => KnownNullable(e.copy(aggregateFunction = count(e, inner).get)) }
        outer.copy(aggregateExpressions = merged, child = inner.child)
      case _ => outer
    }
  }
  private def count(e: AggregateExpression, inner: Aggregate): Option[Count] = e.aggregateFunction match {
    case s: Sum if !e.isDistinct && e.filter.isEmpty => functionOf(inner, s.child).collect { case c: Count => c }
    case _ => None
  }
}

// Drops DISTINCT from an aggregate of a column that is only one of the grouping keys below it.
object WrongDistinctCallOverGroups extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case outer: Aggregate => outer.child match {
      case Pruned(inner: Aggregate) =>
        outer.copy(aggregateExpressions = mapCalls(outer) {
          case e: AggregateExpression
              if e.isDistinct && e.aggregateFunction.children.forall(ExpressionSet(inner.groupingExpressions).contains) =>
            e.copy(isDistinct = false)
        })
      case _ => outer
    }
  }
}

// Pushes a filter below a window if the partition expressions mention its columns, as a % 2 mentions a.
object WrongFilterThroughWindow extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case f @ Filter(condition, w: Window) if plain(condition) =>
      val computed = w.child match {
        case p: Project => p.projectList.filter(e => AttributeSet(w.partitionSpec).contains(e.toAttribute))
        case _ => Nil
      }
      val keys = AttributeSet(w.partitionSpec ++ computed).intersect(w.child.outputSet)
      val (down, stay) = conjuncts(condition).partition(_.references.subsetOf(keys))
      if (down.isEmpty) f
      else {
        val below = w.copy(child = Filter(down.reduce(And), w.child))
        stay.reduceOption(And).fold[LogicalPlan](below)(Filter(_, below))
      }
  }
}

// Merges two windows whose orderings agree in columns and directions but not in where nulls go.
object WrongMergeWindows extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case upper: Window => upper.child match {
      case Pruned(lower: Window)
          if upper.references.subsetOf(lower.child.outputSet) &&
            upper.partitionSpec.corresponds(lower.partitionSpec)(_ semanticEquals _) &&
            upper.orderSpec.corresponds(lower.orderSpec)((x, y) => x.child.semanticEquals(y.child) && x.direction == y.direction) =>
        Project(upper.output, lower.copy(windowExpressions = lower.windowExpressions ++ upper.windowExpressions))
      case _ => upper
    }
  }
}

// Limits the input of an unpartitioned rank() <= k to its first k rows, which loses ties at the edge.
object WrongRankToTopK extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case f @ Filter(condition, w: Window) if w.partitionSpec.isEmpty => w.windowExpressions match {
      case Seq(rank @ Alias(WindowExpression(_: Rank | _: RowNumber, _), _)) =>
        conjuncts(condition).collectFirst {
          case LessThanOrEqual(r: Attribute, IntegerLiteral(k)) if r.exprId == rank.exprId => k
          case EqualTo(r: Attribute, IntegerLiteral(k)) if r.exprId == rank.exprId => k
          case LessThan(r: Attribute, IntegerLiteral(k)) if r.exprId == rank.exprId && k > 0 => k - 1
        }.filter(k => k > 0 && w.child.maxRows.forall(_ > k)).fold(f) { k =>
          f.copy(child = w.copy(child = Limit(Literal(k), Sort(w.orderSpec, true, w.child))))
        }
      case _ => f
    }
  }
}

// Removes a sort over a top-k on the same columns without comparing the directions.
object WrongSortOverTopK extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case outer: Sort => outer.child match {
      case Pruned(Limit(_, Pruned(inner: Sort)))
          if inner.global && outer.order.corresponds(inner.order.take(outer.order.size))(_.child semanticEquals _.child) =>
        outer.child
      case _ => outer
    }
  }
}

// Removes the deduplication of a union whose branches are each distinct, though they may share rows.
object WrongUnionOfDistincts extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case a: Aggregate if isDistinct(a) => a.child match {
      case u: Union if a.outputSet == u.outputSet && u.children.forall(isDistinct) => Project(a.output, u)
      case _ => a
    }
  }
}

// Moves a left-only conjunct of an anti join into a filter, though rows that fail it must be kept.
object WrongAntiJoinConditionPushdown extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case j @ Join(left, _, LeftAnti, Some(condition), _) =>
      val (down, stay) = conjuncts(condition).partition(readsOnly(_, left))
      if (down.isEmpty || stay.isEmpty) j
      else j.copy(left = Filter(down.reduce(And), left), condition = stay.reduceOption(And))
  }
}

// Makes an outer generator inner under any filter on its output, even one that accepts the padded row.
object WrongOuterGeneratorToInner extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case f @ Filter(condition, g: Generate) if g.outer && g.generatorOutput.exists(condition.references.contains) =>
      f.copy(child = g.copy(outer = false, generatorOutput = g.generatorOutput.map(_.withNullability(true))))
  }
}

// Skips grouping sets that null out a filtered key, even when the filter accepts that NULL.
object WrongPruneGroupingSets extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case f @ Filter(condition, e: Expand) if plain(condition) =>
      val tested = conjuncts(condition).filter(c => c.references.size == 1 && !c.isInstanceOf[IsNull])
      val keys = e.output.indices.filter(i => tested.exists(_.references.contains(e.output(i))))
      val kept = e.projections.filterNot(row => keys.map(row).exists { case Literal(null, _) => true; case _ => false })
      if (kept.isEmpty) f else f.copy(child = e.copy(projections = kept))
  }
}

// Turns NOT IN into a plain anti join when the subquery has no NULL, forgetting that the tested value may be NULL.
object WrongNotInToAntiJoin extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case f @ Filter(condition, child) if condition.deterministic =>
      conjuncts(condition).collectFirst {
        case c @ Not(InSubquery(Seq(value), list))
            if plain(value) && list.children.isEmpty && list.plan.outputSet.intersect(child.outputSet).isEmpty &&
              neverNull(list.plan) =>
          val join = Join(child, list.plan, LeftAnti, Some(EqualTo(value, list.plan.output.head)), JoinHint.NONE)
          conjuncts(condition).filterNot(_ eq c).reduceOption(And).fold[LogicalPlan](join)(Filter(_, join))
      }.getOrElse(f)
  }
  private def neverNull(plan: LogicalPlan) = !plan.output.head.nullable || plan.constraints.contains(IsNotNull(plan.output.head))
}

// A semi or anti join does not see duplicates on its right side.
object RightExistenceIgnoresDistinct extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case j @ Join(_, a: Aggregate, LeftSemi | LeftAnti, condition, _)
        if isDistinct(a) && condition.forall(plain) && a.output.forall(integral) =>
      j.copy(right = Project(a.output, a.child))
  }
}

// The largest of the per-group maxima is the overall maximum, and both are NULL on empty input.
object RightMaxOfMaxima extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case outer: Aggregate if outer.groupingExpressions.isEmpty && calls(outer).nonEmpty => outer.child match {
      case Pruned(inner: Aggregate) if calls(outer).forall(max(_, inner).isDefined) =>
        val merged = mapCalls(outer) { case e: AggregateExpression => e.copy(aggregateFunction = max(e, inner).get) }
        outer.copy(aggregateExpressions = merged, child = inner.child)
      case _ => outer
    }
  }
  private def max(e: AggregateExpression, inner: Aggregate): Option[Max] = e.aggregateFunction match {
    case Max(x) if !e.isDistinct && e.filter.isEmpty && integral(x) =>
      functionOf(inner, x).collect { case m: Max => m }
    case _ => None
  }
}

// A filter that requires a generated column to be non-null removes the padded row anyway.
object RightOuterExplodeToInner extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case f @ Filter(condition, g: Generate)
        if g.outer && g.generator.isInstanceOf[ExplodeBase] && plain(g.generator) && plain(condition) &&
          g.generatorOutput.exists(a => conjuncts(condition).exists(_.semanticEquals(IsNotNull(a)))) =>
      f.copy(child = g.copy(outer = false, generatorOutput = g.generatorOutput.map(_.withNullability(true))))
  }
}

// A row matches nothing in a union exactly when it matches nothing in each branch.
object RightAntiJoinOverUnion extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case Join(left, u: Union, LeftAnti, Some(condition), JoinHint.NONE)
        if plain(condition) && u.children.forall { branch =>
          branch.outputSet.intersect(left.outputSet).isEmpty && branch.output.map(_.dataType) == u.output.map(_.dataType)
        } =>
      u.children.foldLeft(left) { (rest, branch) =>
        val toBranch = AttributeMap(u.output.zip(branch.output))
        val mapped = condition.transformUp { case a: Attribute => toBranch.getOrElse(a, a) }
        Join(rest, branch, LeftAnti, Some(mapped), JoinHint.NONE)
      }
  }
}
