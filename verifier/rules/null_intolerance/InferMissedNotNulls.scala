package verifier.rules

import scala.io.Source

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical.{Filter, Join, LogicalPlan}
import org.apache.spark.sql.catalyst.rules.Rule

class NullIntolerance extends (SparkSessionExtensions => Unit) {
  // This hook runs once, after Spark's own inference and before filters reach the scans.
  override def apply(extensions: SparkSessionExtensions): Unit =
    extensions.injectPreCBORule(_ => new InferMissedNotNulls)
}

/** Adds the `IS NOT NULL` tests that Spark misses because an expression does not declare its null-intolerance. */
class InferMissedNotNulls extends Rule[LogicalPlan] with PredicateHelper {
  override val ruleName: String = classOf[InferMissedNotNulls].getName

  override def apply(plan: LogicalPlan): LogicalPlan =
    if (!conf.getConfString("spark.sql.optimizer.inferMissedNotNulls.enabled", "true").trim.toBoolean) plan
    else plan.transformUp {
      case filter @ Filter(condition, child) =>
        val tests = missing(condition, child, known = splitConjunctivePredicates(condition))
        if (tests.isEmpty) filter else Filter((tests :+ condition).reduce(And), child)
      case join @ Join(left, right, joinType, Some(condition), _) =>
        def guarded(side: LogicalPlan, mayDrop: Boolean) = missing(condition, side, known = Nil) match {
          case tests if mayDrop && tests.nonEmpty => Filter(tests.reduce(And), side)
          case _ => side
        }
        join.withNewChildren(Seq(guarded(left, dropsUnmatchedLeft(joinType)), guarded(right, dropsUnmatchedRight(joinType))))
    }

  private def missing(condition: Expression, input: LogicalPlan, known: Seq[Expression]): Seq[Expression] =
    // A new test ahead of a nondeterministic call would shift its seeded stream.
    if (!condition.deterministic) Nil else splitConjunctivePredicates(condition)
      .flatMap { case IsNotNull(e) => neededColumns(e); case e => neededColumns(e) }
      .filter(column => column.nullable && input.outputSet.contains(column))
      .map(IsNotNull).distinct
      .filterNot(test => known.exists(_.semanticEquals(test)) || input.constraints.contains(test))

  /** The columns that make `e` NULL when they are NULL. */
  private def neededColumns(e: Expression): Seq[Attribute] = e match {
    case column: Attribute => Seq(column)
    case _ => strictInputs(e).flatMap(neededColumns)
  }

  protected def strictInputs(e: Expression): Seq[Expression] =
    if (InferMissedNotNulls.isIntolerant(e)) e.children else Nil

  protected def dropsUnmatchedLeft(joinType: JoinType): Boolean = joinType match {
    case _: InnerLike | LeftSemi | RightOuter => true
    case _ => false
  }

  protected def dropsUnmatchedRight(joinType: JoinType): Boolean = joinType match {
    case _: InnerLike | LeftSemi | LeftOuter | LeftAnti => true
    case _ => false
  }
}

object InferMissedNotNulls {
  private val undeclared: Set[String] = {
    val source = Source.fromInputStream(getClass.getResourceAsStream("/intolerant.txt"), "UTF-8")
    try source.getLines().map("org.apache.spark.sql.catalyst.expressions." + _).toSet finally source.close()
  }

  private def isIntolerant(e: Expression): Boolean = undeclared(e.getClass.getName) || declares(e)

  // The declaration is a trait in Spark 3.5 and a method in Spark 4.
  private val method = classOf[Expression].getMethods.find(_.getName == "nullIntolerant")
  private lazy val marker = Class.forName("org.apache.spark.sql.catalyst.expressions.NullIntolerant")

  private def declares(e: Expression): Boolean = method.fold(marker.isInstance(e))(_.invoke(e) == true)
}
