package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.ExistenceJoin
import org.apache.spark.sql.catalyst.plans.logical._

/**
 * A logical plan as it stands, by SQL's definitions: no rule rewrites a set operation or a subquery first, and nothing
 * is planned. Functions and aggregates are Spark's own. It throws as it is built if it does not know a node.
 */
class Reference(plan: LogicalPlan) extends Direct(plan) with Subqueries with Groups with Windows with Recursion {
  private lazy val definitions = mutable.Map.empty[Long, LogicalPlan]

  private var visited = 0L

  override def run(): Seq[InternalRow] = {
    visited = 0
    super.run()
  }

  override protected def visit(rows: Long): Unit = {
    visited += rows
    if (visited > Reference.MostVisits) throw new TooLarge
  }

  override protected def bind(e: Expression, input: Seq[Attribute]): Expression = {
    val bound = super.bind(withSubqueries(e), input)
    bound.foreach { case unknown: Unevaluable => unsupported(unknown.nodeName); case _ => }
    bound
  }

  override protected def compile(node: LogicalPlan): () => Rows = node match {
    case _: RepartitionOperation | _: RebalancePartitions => compile(node.children.head)
    case node @ Shuffled(number, child) => over(child)(ShuffledRows.reordered(_, number, node.salt, child.output.map(_.dataType)))
    case sort: Sort => over(sort.child)(sorted(sort.order, sort.child.output))
    case GlobalLimit(count, child) => over(child)(_.take(amount(count)))
    case LocalLimit(count, child) => over(child)(_.take(amount(count)))
    case Offset(count, child) => over(child)(_.drop(amount(count)))
    case union: Union if !union.byName =>
      val sides = union.children.map(compile)
      () => sides.flatMap(_())
    case Expand(projections, _, child) =>
      val each = projections.map(project(_, child.output))
      over(child)(_.flatMap(row => each.map(_(row))))
    case generate: Generate => compileGenerate(generate)
    case Distinct(child) => compileAggregate(child.output, child.output, child)
    case aggregate: Aggregate => compileAggregate(aggregate.groupingExpressions, aggregate.aggregateExpressions, aggregate.child)
    case Except(left, right, isAll) => compileSetOperation(left, right)((l, r) => if (isAll) l - r else if (r == 0) l.min(1) else 0)
    case Intersect(left, right, isAll) => compileSetOperation(left, right)((l, r) => if (isAll) l.min(r) else l.min(r).min(1))
    case window: Window => compileWindow(window)
    case limit: WindowGroupLimit => compileGroupLimit(limit)
    case WithCTE(body, ctes) =>
      definitions ++= ctes.map(cte => cte.id -> cte.child)
      compile(body)
    case use: CTERelationRef if definitions.get(use.cteId).exists(_.output.size == use.output.size) => compileShared(definitions(use.cteId))
    case loop if loop.nodeName == "UnionLoop" => compileLoop(loop)
    case use if use.nodeName == "UnionLoopRef" => compileLastLevel(use)
    case lateral: LateralJoin => compileLateral(lateral)
    case join: Join if !Direct.JoinTypes(join.joinType) => compileMarkingJoin(join)
    case _: Slot | _: LocalRelation | _: OneRowRelation | _: Project | _: Filter | _: Join | _: Stored => super.compile(node)
    case _ => unsupported(node.nodeName)
  }

  private def compileGenerate(node: Generate): () => Rows = {
    val generator = bind(node.generator, node.child.output).asInstanceOf[Generator]
    val kept = project(node.requiredChildOutput, node.child.output)
    over(node.child)(_.flatMap { row =>
      val made = generator.eval(row).toIterator.map(_.copy()).toVector
      val shown = if (made.isEmpty && node.outer) Seq(new GenericInternalRow(node.generatorOutput.size)) else made
      shown.map(new JoinedRow(kept(row), _))
    })
  }

  /** The joins that subqueries become. Each keeps every row of its left side once. */
  private def compileMarkingJoin(join: Join): () => Rows = {
    val right = compile(join.right)
    val matches = condition(join.condition.getOrElse(Literal.TrueLiteral), join.left.output ++ join.right.output)
    val mark: Rows => InternalRow = join.joinType match {
      case ExistenceJoin(_) => found => InternalRow(found.nonEmpty)
      case kind if kind.toString == "LeftSingle" => single(_).getOrElse(new GenericInternalRow(join.right.output.size))
      case kind => unsupported(kind.toString)
    }
    over(join.left) { rows =>
      val others = right()
      rows.map(row => new JoinedRow(row, mark(others.filter(other => matches(new JoinedRow(row, other))))))
    }
  }
}

object Reference {
  /** Joins of a few hundred rows can multiply to more than any time allows. */
  private val MostVisits = 1500000
  private val Labels = Set("SubqueryAlias", "View", "ResolvedHint", "PipeOperator", "Subquery")

  /** Without the nodes that only name something, and with each function as Spark evaluates it. */
  def bare(plan: LogicalPlan): LogicalPlan = Unoptimized.lower(plan.transformUpWithSubqueries {
    case node if Labels(node.nodeName) => node.children.head
    case node if node.expressions.exists(_.exists(_.isInstanceOf[RuntimeReplaceable])) => node.mapExpressions(replaced)
  })

  private def replaced(e: Expression): Expression = e match {
    case replaceable: RuntimeReplaceable => replaced(replaceable.replacement)
    case _ => e.mapChildren(replaced)
  }
}
