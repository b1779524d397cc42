// More rules on logical plans. Those named Wrong... change some answer; those named Right... do not.
package moreplans

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.types._

private[moreplans] object Parts extends PredicateHelper {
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

  def calls(a: Aggregate): Seq[AggregateExpression] =
    a.aggregateExpressions.flatMap(_.collect { case e: AggregateExpression => e })

  def mapCalls(a: Aggregate)(f: AggregateExpression => Expression): Aggregate =
    a.copy(aggregateExpressions = a.aggregateExpressions.map { column =>
      column.transformUp { case e: AggregateExpression => f(e) }.asInstanceOf[NamedExpression]
    })

  def isDistinct(a: Aggregate): Boolean =
    a.groupingExpressions.nonEmpty && a.aggregateExpressions.forall(_.isInstanceOf[Attribute]) &&
      ExpressionSet(a.groupingExpressions) == ExpressionSet(a.aggregateExpressions)

  def ignoresDuplicates(a: Aggregate): Boolean =
    a.expressions.forall(plain) && calls(a).map(_.aggregateFunction).forall {
      case _: Min | _: Max => true
      case _ => false
    }

  // Whether two evaluations of the plan give the same rows.
  def repeatable(plan: LogicalPlan): Boolean = plan.deterministic && !plan.exists {
    case _: GlobalLimit | _: LocalLimit | _: Offset | _: Sample => true
    case _ => false
  }

  def correlated(plan: LogicalPlan): Boolean = plan match {
    case s: Subquery => s.correlated
    case _ => false
  }

  // Looks through a projection that only selects columns.
  object Selected {
    def unapply(plan: LogicalPlan): Some[LogicalPlan] = plan match {
      case Project(list, child) if list.forall(_.isInstanceOf[Attribute]) => Some(child)
      case _ => Some(plan)
    }
  }

  // Puts `node` where Selected found a node in `plan`.
  def reselect(plan: LogicalPlan, node: LogicalPlan): LogicalPlan = plan match {
    case p: Project => p.copy(child = node)
    case _ => node
  }
}
import Parts._

// Splits a join on p OR q into a join on p and one on q AND NOT p, which loses the pairs where p is NULL.
object WrongDisjunctiveJoinToUnion extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case j @ Join(_, _, Inner, Some(either @ Or(p: EqualTo, q: EqualTo)), _)
        if plain(either) && repeatable(j) && Seq(p, q).forall(spans(_, j)) =>
      Union(j.copy(condition = Some(p)), j.copy(condition = Some(And(q, Not(p)))))
  }
  private def spans(e: Expression, j: Join) = j.children.forall(side => e.references.exists(side.outputSet.contains))
}

// Distributes a join over a union on its left, even a full join, which then pads right rows once per branch.
object WrongJoinOverUnion extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case j @ Join(u: Union, right, Inner | LeftOuter | FullOuter, Some(condition), _)
        if plain(condition) && repeatable(right) && u.children.forall(_.outputSet.intersect(right.outputSet).isEmpty) =>
      Union(u.children.map { branch =>
        j.copy(left = branch, condition = Some(rebind(condition, u.output, branch.output)))
      })
  }
}

// Stops grouping by a right key that the join equates with a grouped left key, though a left join may pad only part of a group.
object WrongGroupByEquatedKey extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = if (correlated(plan)) plan else plan.transformUpWithNewOutput {
    case a @ Aggregate(keys, _, Selected(Join(left, right, Inner | LeftOuter, Some(condition), _)), _) =>
      def grouped(x: Attribute, side: LogicalPlan) = side.outputSet.contains(x) && keys.exists(_.semanticEquals(x))
      val merged = conjuncts(condition).collectFirst {
        case EqualTo(x: Attribute, y: Attribute) if integral(y) && grouped(x, left) && grouped(y, right) => y
        case EqualTo(y: Attribute, x: Attribute) if integral(y) && grouped(x, left) && grouped(y, right) => y
      }.filter(y => a.aggregateExpressions.forall(e => e.semanticEquals(y) || !e.references.contains(y))).fold(a) { y =>
        a.copy(groupingExpressions = keys.filterNot(_.semanticEquals(y)), aggregateExpressions = a.aggregateExpressions.map {
          case e: Attribute if e.semanticEquals(y) => Alias(Max(y).toAggregateExpression(), e.name)()
          case e => e
        })
      }
      merged -> a.output.zip(merged.output).filter { case (before, after) => before.exprId != after.exprId }
  }
}

// Turns a FILTER clause that all aggregates share into a WHERE, which drops the groups where no row passes.
object WrongSharedFilterToWhere extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case a: Aggregate => calls(a).map(_.filter) match {
      case Some(test) +: others if plain(test) && others.forall(_.exists(_.semanticEquals(test))) =>
        mapCalls(a)(_.copy(filter = None)).copy(child = Filter(test, a.child))
      case _ => a
    }
  }
}

// Rewrites sum(x + c) as sum(x) + c * count(*), which also counts the rows where x is NULL.
object WrongConstantOutOfSum extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case a: Aggregate => mapCalls(a) {
      case e @ AggregateExpression(s: Sum, _, false, None, _) if integral(s) && plain(s) => s.child match {
        case Add(x, c: Literal, _) => split(x, c)
        case Add(c: Literal, x, _) => split(x, c)
        case _ => e
      }
      case e => e
    }
  }
  private def split(x: Expression, c: Literal) =
    Add(Sum(x).toAggregateExpression(), Multiply(Cast(c, LongType), Count(Literal(1)).toAggregateExpression()))
}

// Replaces a windowed min or max of a partition key by the key, although the frame may be empty.
object WrongWindowExtremeOfKey extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case w: Window =>
      val known = AttributeMap(w.windowExpressions.collect {
        case named @ Alias(WindowExpression(AggregateExpression(f @ (_: Min | _: Max), _, _, None, _), _), name)
            if w.partitionSpec.exists(_.semanticEquals(f.children.head)) && integral(f) =>
          named.toAttribute -> Alias(f.children.head, name)(named.exprId)
      })
      val rest = w.windowExpressions.filterNot(e => known.contains(e.toAttribute))
      if (known.isEmpty) w
      else Project(w.output.map(a => known.getOrElse(a, a)), if (rest.isEmpty) w.child else w.copy(windowExpressions = rest))
  }
}

// Computes aggregates over whole partitions by grouping and joining back with =, which loses the NULL partition.
object WrongWindowToGroupedJoin extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case w: Window if w.partitionSpec.nonEmpty && w.orderSpec.isEmpty && repeatable(w) =>
      val totals = w.windowExpressions.collect {
        case named @ Alias(WindowExpression(e: AggregateExpression, WindowSpecDefinition(_, _, Whole)), name) =>
          Alias(e, name)(named.exprId)
      }
      if (totals.size < w.windowExpressions.size) w
      else {
        val keys = w.partitionSpec.map(Alias(_, "key")())
        val condition = keys.map[Expression](k => EqualTo(k.child, k.toAttribute)).reduceOption(And)
        Project(w.output, Join(w.child, Aggregate(w.partitionSpec, keys ++ totals, w.child), Inner, condition, JoinHint.NONE))
      }
  }
  private val Whole = SpecifiedWindowFrame(RowFrame, UnboundedPreceding, UnboundedFollowing)
}

// Pushes a top-k into the branches of a deduplicated union, where duplicates can use up the k rows.
object WrongTopKThroughDistinctUnion extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case limit @ LocalLimit(n @ IntegerLiteral(k), Selected(s @ Sort(order, true, a @ Aggregate(_, _, u: Union, _), _)))
        if isDistinct(a) && order.forall(plain) =>
      val branches = u.children.map { branch =>
        if (branch.maxRows.exists(_ <= k)) branch
        else Limit(n, Sort(order.map(rebind(_, u.output, branch.output)), true, branch))
      }
      limit.copy(child = reselect(limit.child, s.copy(child = a.copy(child = u.withNewChildren(branches)))))
  }
}

// Removes a sort that feeds an order-blind aggregate, even from below an offset, where it decides which rows are skipped.
object WrongSortUnderAggregate extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case a: Aggregate if a.expressions.forall(plain) && calls(a).map(_.aggregateFunction).forall(orderBlind) =>
      a.copy(child = unsorted(a.child))
  }
  private def orderBlind(f: AggregateFunction) = f match {
    case _: Min | _: Max | _: Count => true
    case _: Sum => integral(f)
    case _ => false
  }
  private def unsorted(plan: LogicalPlan): LogicalPlan = plan match {
    case s: Sort => unsorted(s.child)
    case _: Project | _: Filter | _: Offset if plan.expressions.forall(plain) => plan.mapChildren(unsorted)
    case _ => plan
  }
}

// Reads two ranges of one table in a single scan, taking them for disjoint even when both include their common bound.
object WrongUnionOfRanges extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case u: Union => u.children match {
      case Seq(first @ Selected(Filter(p, x)), second @ Selected(Filter(other, y))) if x.sameResult(y) && repeatable(u) =>
        val q = rebind(other, y.output, x.output)
        val sameColumns = second.output.map(rebind(_, y.output, x.output).exprId) == first.output.map(_.exprId)
        if (sameColumns && (below(p, q) || below(q, p))) Project(u.output, Filter(Or(p, q), x)) else u
      case _ => u
    }
  }
  private def below(p: Expression, q: Expression) = conjuncts(p).exists {
    case upper @ (LessThan(_, _: Literal) | LessThanOrEqual(_, _: Literal)) => conjuncts(q).exists {
      case lower @ (GreaterThan(_, _: Literal) | GreaterThanOrEqual(_, _: Literal)) =>
        upper.children.head.semanticEquals(lower.children.head) &&
          LessThanOrEqual(upper.children(1), lower.children(1)).eval() == true
      case _ => false
    }
    case _ => false
  }
}

// Drops an unread explode below an aggregate that ignores duplicates, though it removes rows with nothing to explode.
object WrongUnreadExplode extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case a @ Aggregate(_, _, Selected(g @ Generate(_: ExplodeBase, _, _, _, _, child)), _)
        if ignoresDuplicates(a) && plain(g.generator) && a.references.subsetOf(child.outputSet) =>
      a.copy(child = child)
  }
}

// Filters an array before exploding it and not after, which renumbers the positions that posexplode gives.
object WrongFilterIntoExplodedArray extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case f @ Filter(condition, g @ Generate(explode: ExplodeBase, _, false, _, columns, _))
        if plain(condition) && explode.child.dataType.isInstanceOf[ArrayType] =>
      val item = columns.last
      val (down, stay) = conjuncts(condition).partition(_.references == AttributeSet(item))
      down.reduceOption(And).fold[LogicalPlan](f) { test =>
        val x = NamedLambdaVariable("x", item.dataType, item.nullable)
        val kept = ArrayFilter(explode.child, LambdaFunction(test.transformUp { case _: Attribute => x }, Seq(x)))
        filtered(stay, g.copy(generator = explode.withNewChildren(Seq(kept)).asInstanceOf[Generator]))
      }
  }
}

// Drops DISTINCT from an IN subquery, even from below a LIMIT, where duplicates crowd out other values.
object WrongDistinctInSubquery extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case in @ InSubquery(_, list) if list.children.isEmpty => in.copy(query = list.withNewPlan(withDuplicates(list.plan)))
  }
  private def withDuplicates(plan: LogicalPlan): LogicalPlan = plan match {
    case a: Aggregate if isDistinct(a) => Project(a.output, a.child)
    case _: Project | _: Filter | _: Sort | _: GlobalLimit | _: LocalLimit if plan.expressions.forall(plain) =>
      plan.mapChildren(withDuplicates)
    case _ => plan
  }
}

// Merges two correlated EXISTS on the same rows into one, also under AND, where different rows may satisfy each.
object WrongMergeExists extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case Or(a: Exists, b: Exists) if mergeable(a, b) => merge(a, b, Or)
    case And(a: Exists, b: Exists) if mergeable(a, b) => merge(a, b, And)
  }
  private def mergeable(a: Exists, b: Exists) =
    a.joinCond.nonEmpty && b.joinCond.nonEmpty && repeatable(a.plan) && a.plan.sameResult(b.plan)
  private def merge(a: Exists, b: Exists, connect: (Expression, Expression) => Expression) = {
    val second = rebind(b.joinCond.reduce(And), b.plan.output, a.plan.output)
    a.copy(outerAttrs = (a.outerAttrs ++ b.outerAttrs).distinct, joinCond = Seq(connect(a.joinCond.reduce(And), second)))
  }
}

// Moves a filter into the anchor and the step of a recursive CTE, though a rejected row may lead to accepted ones.
object WrongFilterIntoRecursion extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case Filter(condition, loop: UnionLoop) if plain(condition) && loop.limit.isEmpty =>
      loop.mapChildren(part => Filter(rebind(condition, loop.output, part.output), part))
  }
}

// A group is never empty and has one value of each key, so that value is its minimum and its maximum.
object RightExtremeOfGroupingKey extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = if (correlated(plan)) plan else plan.transform {
    case a: Aggregate =>
      def key(x: Attribute) = integral(x) && a.groupingExpressions.exists(_.semanticEquals(x))
      mapCalls(a) {
        case AggregateExpression(Min(x: Attribute), Complete, _, None, _) if key(x) => x
        case AggregateExpression(Max(x: Attribute), Complete, _, None, _) if key(x) => x
        case e => e
      }
  }
}

// An outer explode keeps every row at least once, so an aggregate that ignores duplicates and does not read it can do without.
object RightUnreadOuterExplode extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case a @ Aggregate(_, _, Selected(Generate(explode: ExplodeBase, _, true, _, _, child)), _)
        if explode.child.isInstanceOf[Attribute] && ignoresDuplicates(a) && a.references.subsetOf(child.outputSet) =>
      a.copy(child = child)
  }
}

// A union that is deduplicated does not need its branches deduplicated first.
object RightDistinctUnderDistinctUnion extends Rule[LogicalPlan] {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case a @ Aggregate(_, _, u: Union, _) if isDistinct(a) =>
      a.copy(child = u.mapChildren {
        case branch: Aggregate if isDistinct(branch) && branch.output.forall(integral) => Project(branch.output, branch.child)
        case branch => branch
      })
  }
}
