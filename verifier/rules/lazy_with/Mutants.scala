package verifier.mutants.lazy_with

import scala.collection.mutable

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LogicalPlan, Project}

import verifier.rules.MakeWithLazy

abstract class Mutant(rule: => MakeWithLazy) extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = extensions.injectPostHocResolutionRule(_ => rule)
}

class InlineAlways extends Mutant(new MakeWithLazy {
  override def isCheap(e: Expression): Boolean = true
})

class HoistAlways extends Mutant(new Hoisting {
  override def place(definition: Expression, guards: Seq[Expression]): Placement = Hoist(definition)
})

class HoistListedGenerators extends Mutant(new Hoisting {
  override def place(definition: Expression, guards: Seq[Expression]): Placement = definition match {
    case _ if guards.isEmpty => Hoist(definition)
    case _: Rand | _: Randn | _: Uuid | _: MonotonicallyIncreasingID => Hoist(definition)
    case _ => Inline
  }
})

class HoistBehindGuard extends Mutant(new Hoisting {
  override def place(definition: Expression, guards: Seq[Expression]): Placement =
    if (guards.isEmpty) Hoist(definition)
    else if (guards.exists(g => !g.deterministic || g.exists(_.isInstanceOf[CommonExpressionRef]))) Keep
    else Hoist(If(guards.reduce(And), definition, Literal(null, definition.dataType)))
})

sealed trait Placement
case class Hoist(column: Expression) extends Placement
case object Inline extends Placement
case object Keep extends Placement

/** Moves definitions into a Project below. `guards` all hold just where a definition is reached. */
abstract class Hoisting extends MakeWithLazy {
  def place(definition: Expression, guards: Seq[Expression]): Placement

  override def rewrite(node: LogicalPlan): LogicalPlan = node match {
    case _: Project | _: Filter =>
      val columns = mutable.Buffer.empty[Alias]
      val rewritten = node.mapExpressions(visit(_, Nil, columns))
      if (columns.isEmpty) rewritten else {
        val below = Project(node.children.head.output ++ columns, node.children.head)
        val above = rewritten.withNewChildren(Seq(below))
        if (node.isInstanceOf[Filter]) Project(node.output, above) else above
      }
    case _ => super.rewrite(node)
  }

  private def visit(e: Expression, guards: Seq[Expression], columns: mutable.Buffer[Alias]): Expression = {
    def under(child: Expression, more: Expression*) = visit(child, guards ++ more.map(makeLazy), columns)
    def holds(test: Expression) = EqualNullSafe(test, Literal(true))
    e match {
      case With(body, Seq(d)) if !isCheap(d.child) => place(makeLazy(d.child), guards) match {
        case Hoist(column) =>
          columns += Alias(column, "_hoisted")()
          substitute(d.id, columns.last.toAttribute, makeLazy(body))
        case Inline => substitute(d.id, makeLazy(d.child), makeLazy(body))
        case Keep => makeLazy(e)
      }
      case And(left, right) => And(under(left), under(right, Not(EqualNullSafe(left, Literal(false)))))
      case Or(left, right) => Or(under(left), under(right, Not(holds(left))))
      case If(test, yes, no) => If(under(test), under(yes, holds(test)), under(no, Not(holds(test))))
      case CaseWhen(branches, otherwise) =>
        val missed = branches.map(branch => Not(holds(branch._1)))
        CaseWhen(branches.zipWithIndex.map { case ((test, value), i) =>
          (under(test, missed.take(i): _*), under(value, missed.take(i) :+ holds(test): _*))
        }, otherwise.map(under(_, missed: _*)))
      case _: Alias | _: Not | _: Cast | _: IsNull | _: IsNotNull | _: Between | _: NullIf => e.mapChildren(under(_))
      case _ => makeLazy(e)
    }
  }
}
