package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._

/**
 * Project, Filter and Join as nested loops around Spark's interpreter. No planner splits or
 * reorders a condition here, so an error comes exactly where the plan as it stands has it.
 *
 * With `generated`, each expression is compiled instead.
 * When `lenient`, a condition that raises counts as false if any of its conjuncts is false or NULL.
 */
class Direct(plan: LogicalPlan, generated: Boolean = false, lenient: Boolean = false) extends Engine with PredicateHelper {
  protected type Rows = Seq[InternalRow]

  private var restarts = List.empty[Int => Unit]
  private val root = compile(plan)

  override def run(): Seq[InternalRow] = {
    restarts.foreach(_(0))
    root()
  }

  /** Called before a condition is tested on so many rows. */
  protected def visit(rows: Long): Unit = ()

  protected def oncePerRun(compute: () => Rows): () => Rows = {
    var known = Option.empty[Rows]
    restarts ::= (_ => known = None)
    () => known.getOrElse { known = Some(compute().toVector); known.get }
  }

  protected def bind(e: Expression, input: Seq[Attribute]): Expression = {
    val bound = ownCopy(BindReferences.bindReference(e, input))
    bound.foreach { case call: Nondeterministic => restarts ::= call.initialize _; case _ => }
    bound
  }

  // Generated code gives each occurrence of a nondeterministic call its own stream, even where a rule shared one object.
  private def ownCopy(e: Expression): Expression = e.freshCopyIfContainsStatefulExpression()

  protected def condition(e: Expression, input: Seq[Attribute]): InternalRow => Boolean =
    if (!generated) interpreted(bind(e, input)) else {
      val compiled = Predicate.create(e, input)
      restarts ::= compiled.initialize _
      compiled.eval
    }

  private def interpreted(bound: Expression): InternalRow => Boolean = {
    row => try bound.eval(row) == true catch {
      case _: Exception if lenient &&
        splitConjunctivePredicates(bound).exists(c => Errors.attempt(c.eval(row)).exists(_ != true)) => false
    }
  }

  protected def compile(node: LogicalPlan): () => Rows = node match {
    case Slot(table, _) => () => Slots.rows(table)
    case local: LocalRelation => () => local.data
    case _: OneRowRelation => () => Seq(InternalRow.empty)
    case Project(list, child) if generated =>
      val (input, compiled) = (compile(child), UnsafeProjection.create(list, child.output))
      restarts ::= compiled.initialize _
      () => input().map(compiled(_).copy())
    case Project(list, child) =>
      val (input, columns) = (compile(child), list.map(bind(_, child.output)).toArray)
      () => input().map(row => new GenericInternalRow(columns.map(c => InternalRow.copyValue(c.eval(row)))))
    case Filter(test, child) =>
      val (input, keeps) = (compile(child), condition(test, child.output))
      () => { val rows = input(); visit(rows.size); rows.filter(keeps) }
    case join: Join => compileJoin(join)
    case Stored(_, child) => compile(child)
  }

  private def compileJoin(join: Join): () => Rows = {
    val (left, right) = (compile(join.left), compile(join.right))
    val matches = condition(join.condition.getOrElse(Literal.TrueLiteral), join.left.output ++ join.right.output)
    def nulls(side: LogicalPlan) = new GenericInternalRow(side.output.size)
    () => {
      val (ls, rs) = (left().toVector, right().toVector)
      visit(ls.size.toLong * rs.size)
      val pairs = for (i <- ls.indices; j <- rs.indices if matches(new JoinedRow(ls(i), rs(j)))) yield (i, j)
      val (matchedLeft, matchedRight) = (pairs.map(_._1).toSet, pairs.map(_._2).toSet)
      def inner = pairs.map { case (i, j) => new JoinedRow(ls(i), rs(j)) }
      def leftOnly = ls.indices.filterNot(matchedLeft).map(i => new JoinedRow(ls(i), nulls(join.right)))
      def rightOnly = rs.indices.filterNot(matchedRight).map(j => new JoinedRow(nulls(join.left), rs(j)))
      join.joinType match {
        case LeftSemi => ls.indices.filter(matchedLeft).map(ls)
        case LeftAnti => ls.indices.filterNot(matchedLeft).map(ls)
        case LeftOuter => inner ++ leftOnly
        case RightOuter => inner ++ rightOnly
        case FullOuter => inner ++ leftOnly ++ rightOnly
        case _ => inner
      }
    }
  }
}

object Direct {
  val JoinTypes: Set[JoinType] = Set(Inner, Cross, LeftOuter, RightOuter, FullOuter, LeftSemi, LeftAnti)

  def supports(plan: LogicalPlan): Boolean = !plan.exists {
    case node if node.expressions.exists(_.exists(_.isInstanceOf[PlanExpression[_]])) => true
    case _: Slot | _: LocalRelation | _: OneRowRelation | _: Project | _: Filter | _: Stored => false
    case join: Join => !JoinTypes(join.joinType)
    case _ => true
  }
}
