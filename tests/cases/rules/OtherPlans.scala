// Other rules on logical plans. Those named Wrong... change some answer; those named Right... do not.
package otherplans

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.types._

private[otherplans] object Pieces extends PredicateHelper {
  def conjuncts(e: Expression): Seq[Expression] = splitConjunctivePredicates(e)

  def plain(e: Expression): Boolean = e.deterministic && !SubqueryExpression.hasSubquery(e)

  def integral(e: Expression): Boolean = Seq(ByteType, ShortType, IntegerType, LongType).contains(e.dataType)

  def filtered(tests: Seq[Expression], plan: LogicalPlan): LogicalPlan =
    tests.reduceOption(And).fold(plan)(Filter(_, plan))

  // Replaces each column of `from` by the column in the same position of `to`.
  def rebind[E <: Expression](e: E, from: Seq[Attribute], to: Seq[Attribute]): E = {
    val columns = AttributeMap(from.zip(to))
    e.transformUp { case a: Attribute => columns.getOrElse(a, a) }.asInstanceOf[E]
  }

  def rewrite(columns: Seq[NamedExpression])(f: PartialFunction[Expression, Expression]): Seq[NamedExpression] =
    columns.map(_.transformUp(f).asInstanceOf[NamedExpression])

  def calls(a: Aggregate): Seq[AggregateExpression] =
    a.aggregateExpressions.flatMap(_.collect { case e: AggregateExpression => e })

  def correlated(plan: LogicalPlan): Boolean = plan match {
    case s: Subquery => s.correlated
    case _ => false
  }

  def sameOrder(x: Seq[SortOrder], y: Seq[SortOrder]): Boolean = x.corresponds(y)(_ semanticEquals _)

  // Looks through a projection that only selects columns.
  object Narrowed {
    def unapply(plan: LogicalPlan): Some[LogicalPlan] = plan match {
      case Project(list, child) if list.forall(_.isInstanceOf[Attribute]) => Some(child)
      case _ => Some(plan)
    }
  }

  // Puts `node` where Narrowed found a node in `plan`.
  def renarrow(plan: LogicalPlan, node: LogicalPlan): LogicalPlan = plan match {
    case p: Project => p.copy(child = node)
    case _ => node
  }
}
import Pieces._

// Makes an anti join of a left join filtered on a right column being NULL, though a matched row may hold a NULL there.
object WrongNullTestToAntiJoin extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case p @ Project(_, Filter(condition, Narrowed(j @ Join(left, right, LeftOuter, _, _)))) =>
      val (tests, rest) = conjuncts(condition).partition {
        case IsNull(x: Attribute) => right.outputSet.contains(x)
        case _ => false
      }
      if (tests.isEmpty || !(p.references ++ AttributeSet(rest)).subsetOf(left.outputSet)) p
      else p.copy(child = filtered(rest, j.copy(joinType = LeftAnti)))
  }
}

// Drops a semi join of a table to itself on the same columns, though a row with a NULL key does not match itself.
object WrongSelfSemiJoin extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case Join(left @ Narrowed(x), Narrowed(y), LeftSemi, Some(condition), _)
        if plain(condition) && x.deterministic && x.sameResult(y) &&
          conjuncts(rebind(condition, y.output, x.output)).forall {
            case Equality(a, b) => a.semanticEquals(b)
            case _ => false
          } =>
      left
  }
}

// Aggregates before an inner join on grouping keys, though several right rows may match one group.
object WrongAggregateBeforeJoin extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = if (correlated(plan)) plan else plan.transform {
    case a @ Aggregate(keys, _, Narrowed(j @ Join(left, _, Inner, Some(condition), _)), _)
        if calls(a).nonEmpty && (a.expressions :+ condition).forall(plain) && a.references.subsetOf(left.outputSet) =>
      val joined = condition.references.intersect(left.outputSet)
      val kept = keys.collect { case k: Attribute if a.outputSet.contains(k) => k }
      if (joined.isEmpty || !joined.subsetOf(AttributeSet(kept))) a
      else Project(a.output, j.copy(left = a.copy(child = left)))
  }
}

// Stops grouping by a key that a filter fixes, even the last key, so that empty input gives a row.
object WrongFixedGroupingKey extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = if (correlated(plan)) plan else plan.transform {
    case a @ Aggregate(keys, columns, Narrowed(Filter(condition, _)), _) =>
      conjuncts(condition).collectFirst {
        case EqualTo(k: Attribute, v: Literal) if integral(k) && keys.exists(_.semanticEquals(k)) =>
          val fixed = columns.map {
            case c: Attribute if c.semanticEquals(k) => Alias(v, c.name)(c.exprId)
            case c => c.transformUp { case x: Attribute if x.semanticEquals(k) => v }.asInstanceOf[NamedExpression]
          }
          a.copy(groupingExpressions = keys.filterNot(_.semanticEquals(k)), aggregateExpressions = fixed)
      }.getOrElse(a)
  }
}

// Moves a default out of min or max, where it no longer competes with the values of a group that is partly NULL.
object WrongDefaultOutOfExtreme extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case a: Aggregate if a.groupingExpressions.nonEmpty =>
      a.copy(aggregateExpressions = rewrite(a.aggregateExpressions) {
        case AggregateExpression(Max(Coalesce(Seq(x, default: Literal))), _, _, None, _) =>
          Coalesce(Seq(Max(x).toAggregateExpression(), default))
        case AggregateExpression(Min(Coalesce(Seq(x, default: Literal))), _, _, None, _) =>
          Coalesce(Seq(Min(x).toAggregateExpression(), default))
      })
  }
}

// Counts each branch of a union and adds the counts, also distinct counts, though branches may share values.
object WrongCountPerBranch extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case Aggregate(Seq(), Seq(named @ Alias(e @ AggregateExpression(_: Count, _, _, _, _), name)), u: Union, _) if plain(e) =>
      val counts = Union(u.children.map { branch =>
        val count = rebind(e, u.output, branch.output).copy(resultId = NamedExpression.newExprId)
        Aggregate(Nil, Seq(Alias(count, "part")()), branch)
      })
      val total = Coalesce(Seq(Sum(counts.output.head).toAggregateExpression(), Literal(0L)))
      Aggregate(Nil, Seq(Alias(total, name)(named.exprId)), counts)
  }
}

// Compares the rows of INTERSECT or EXCEPT with = once one column is never NULL, though the others may be.
object WrongPlainEqualityInSetOperation extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case j @ Join(left, right, LeftSemi | LeftAnti, Some(condition), _) =>
      val keys = conjuncts(condition).collect { case e: EqualNullSafe => e.children }.flatten
      val known = left.constraints ++ right.constraints
      if (!keys.exists(k => !k.nullable || known.contains(IsNotNull(k)))) j
      else j.copy(condition = Some(condition.transformUp { case EqualNullSafe(x, y) => EqualTo(x, y) }))
  }
}

// Makes a running frame count rows when it is ordered by a grouping key, though with more keys there are still peers.
object WrongRangeFrameToRows extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case w @ Window(columns, _, order, Narrowed(a: Aggregate), _)
        if order.exists(o => a.groupingExpressions.exists(_.semanticEquals(o.child))) =>
      w.copy(windowExpressions = rewrite(columns) {
        case frame @ SpecifiedWindowFrame(RangeFrame, UnboundedPreceding, CurrentRow) => frame.copy(frameType = RowFrame)
      })
  }
}

// Takes the top k before a window in the same order if its frames count rows, though a frame may reach past the k-th.
object WrongTopKBeforeWindow extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case limit @ LocalLimit(n @ IntegerLiteral(k), Narrowed(s @ Sort(order, true, Narrowed(w: Window), _)))
        if w.partitionSpec.isEmpty && sameOrder(order, w.orderSpec) && w.child.maxRows.forall(_ > k) && bounded(w) =>
      val below = w.copy(child = Limit(n, Sort(order, true, w.child)))
      limit.copy(child = renarrow(limit.child, s.copy(child = renarrow(s.child, below))))
  }
  private def bounded(w: Window) = w.windowExpressions.forall {
    case Alias(WindowExpression(_: AggregateExpression | _: FrameLessOffsetWindowFunction, spec), _) =>
      spec.exists { case SpecifiedWindowFrame(RowFrame, _, upper) => upper != UnboundedFollowing; case _ => false }
    case _ => false
  }
}

// Replaces last_value of the sort key by the key when the frame ends at the current row, even if it is to skip NULLs.
object WrongLastValueOfSortKey extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case w: Window =>
      val known = AttributeMap(w.windowExpressions.collect {
        case named @ Alias(WindowExpression(AggregateExpression(Last(x, _), _, _, None, _),
            WindowSpecDefinition(_, order, SpecifiedWindowFrame(_, _, CurrentRow))), name)
            if order.exists(_.child.semanticEquals(x)) => named.toAttribute -> Alias(x, name)(named.exprId)
      })
      val rest = w.windowExpressions.filterNot(e => known.contains(e.toAttribute))
      if (known.isEmpty) w
      else Project(w.output.map(a => known.getOrElse(a, a)), if (rest.isEmpty) w.child else w.copy(windowExpressions = rest))
  }
}

// Replaces a top-1 of one column by its min or max, which gives a NULL row on empty input.
object WrongTopOneToExtreme extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transformUpWithNewOutput {
    case top @ Limit(IntegerLiteral(1), Narrowed(Sort(Seq(SortOrder(x: Attribute, direction, NullsLast, _)), true, child, _)))
        if top.output.map(_.exprId) == Seq(x.exprId) && integral(x) && x.nullable =>
      val extreme = Alias((if (direction == Ascending) Min(x) else Max(x)).toAggregateExpression(), top.output.head.name)()
      Aggregate(Nil, Seq(extreme), child) -> Seq(top.output.head -> extreme.toAttribute)
  }
}

// Pushes a bound that keeps a prefix of the order below a top-k, though NULLs that sort first use up some of the k rows.
object WrongBoundBelowTopK extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case Filter(condition, Limit(n, sorted @ Narrowed(s: Sort))) if s.global && conjuncts(condition).exists(prefix(_, s.order.head)) =>
      val (down, stay) = conjuncts(condition).partition(prefix(_, s.order.head))
      filtered(stay, Limit(n, renarrow(sorted, s.copy(child = filtered(down, s.child)))))
  }
  private def prefix(test: Expression, key: SortOrder) = test match {
    case LessThan(_, _: Literal) | LessThanOrEqual(_, _: Literal) => key.isAscending && key.child.semanticEquals(test.children.head)
    case GreaterThan(_, _: Literal) | GreaterThanOrEqual(_, _: Literal) => !key.isAscending && key.child.semanticEquals(test.children.head)
    case _ => false
  }
}

// Counts exploded rows by adding up array sizes, which keeps the groups that have nothing to explode.
object WrongCountBySize extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = if (correlated(plan)) plan else plan.transform {
    case a @ Aggregate(_, columns, Narrowed(Generate(explode: ExplodeBase, _, false, _, _, child)), _)
        if plain(explode) && a.references.subsetOf(child.outputSet) && calls(a).nonEmpty && calls(a).forall(countsRows) =>
      def total = Coalesce(Seq(Sum(Size(explode.child, false)).toAggregateExpression(), Literal(0L)))
      a.copy(aggregateExpressions = rewrite(columns) { case _: AggregateExpression => total }, child = child)
  }
  private def countsRows(e: AggregateExpression) = e.aggregateFunction == Count(Literal(1)) && !e.isDistinct && e.filter.isEmpty
}

// Turns a comparison of a counting subquery with 0 into EXISTS, also for count(x), which skips NULLs.
object WrongCountToExists extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case f: Filter => f.transformExpressionsUp {
      case e @ GreaterThan(s: ScalarSubquery, Literal(0L, LongType)) => counted(s).fold[Expression](e)(Exists(_))
      case e @ EqualTo(s: ScalarSubquery, Literal(0L, LongType)) => counted(s).fold[Expression](e)(rows => Not(Exists(rows)))
    }
  }
  private def counted(s: ScalarSubquery) = Some(s.plan).filter(_ => s.children.isEmpty).collect {
    case Aggregate(Seq(), Seq(Alias(AggregateExpression(_: Count, _, _, None, _), _)), rows, _) =>
      Limit(Literal(1), Project(Seq(Alias(Literal(1), "one")()), rows))
  }
}

// Moves a test on outer columns alone out of NOT EXISTS and negates it, which loses the rows where the test is NULL.
object WrongOuterTestOutOfNotExists extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case f @ Filter(_, outer) => f.transformExpressionsUp {
      case absent @ Not(e: Exists) =>
        val (out, in) = e.joinCond.flatMap(conjuncts).partition(c => plain(c) && c.references.subsetOf(outer.outputSet))
        if (out.isEmpty || in.isEmpty) absent else Or(Not(out.reduce(And)), Not(e.copy(joinCond = in)))
    }
  }
}

// A right key that the join compares with = is NULL only in a padded row, so a test for that makes an anti join.
object RightNullKeyToAntiJoin extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case p @ Project(_, Filter(IsNull(x: Attribute), Narrowed(j @ Join(left, right, LeftOuter, Some(on), JoinHint.NONE))))
        if plain(on) && right.outputSet.contains(x) && p.references.subsetOf(left.outputSet) &&
          conjuncts(on).exists { case e: EqualTo => e.children.exists(_.semanticEquals(x)); case _ => false } =>
      p.copy(child = j.copy(joinType = LeftAnti))
  }
}

// A left join keeps each left row at least once, so a semi or anti join that reads only those rows can do without it.
object RightUnreadJoinUnderExistence extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case j @ Join(left, Narrowed(Join(kept, _, LeftOuter, on, _)), LeftSemi | LeftAnti, Some(condition), _)
        if plain(condition) && on.forall(plain) && kept.outputSet.intersect(left.outputSet).isEmpty &&
          condition.references.subsetOf(left.outputSet ++ kept.outputSet) =>
      j.copy(right = kept)
  }
}

// In descending order with NULLs last, the first value of the sort key in any frame is its maximum.
object RightFirstValueToMax extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case w @ Window(columns, _, SortOrder(key: Attribute, Descending, NullsLast, _) +: _, _, _) if integral(key) =>
      w.copy(windowExpressions = rewrite(columns) {
        case WindowExpression(e @ AggregateExpression(First(x, _), _, false, None, _), spec) if x.semanticEquals(key) =>
          WindowExpression(e.copy(aggregateFunction = Max(x)), spec)
      })
  }
}
