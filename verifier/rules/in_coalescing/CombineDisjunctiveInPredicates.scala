package verifier.rules

import scala.collection.mutable

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreePattern.OR
import org.apache.spark.sql.types._

class InCoalescing extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit =
    extensions.injectOptimizerRule(_ => new CombineDisjunctiveInPredicates)
}

/** Merges the `=` and `IN` tests of one subject within an OR into one `IN`, where the first test stood. */
class CombineDisjunctiveInPredicates extends Rule[LogicalPlan] with PredicateHelper {
  /** One way to read a disjunct. `x = y` has two. */
  protected case class Test(subject: Expression, members: Seq[Expression], subjectFirst: Boolean = true)

  override val ruleName: String = classOf[CombineDisjunctiveInPredicates].getName

  override def apply(plan: LogicalPlan): LogicalPlan =
    if (!conf.getConfString("spark.sql.optimizer.combineDisjunctiveInPredicates.enabled", "true").trim.toBoolean) plan
    else plan.transformWithPruning(_.containsPattern(OR)) { case node => node.mapExpressions(rewrite) }

  private def rewrite(e: Expression): Expression = e match {
    case _ if !e.containsPattern(OR) => e
    case or: Or =>
      val rewritten = mapDisjuncts(or)
      val disjuncts = splitDisjunctivePredicates(rewritten).toVector
      val merged = merge(disjuncts)
      if (merged.size == disjuncts.size) rewritten else buildBalancedPredicate(merged, Or)
    case _ => e.mapChildren(rewrite)
  }

  private def mapDisjuncts(e: Expression): Expression =
    if (e.isInstanceOf[Or]) e.mapChildren(mapDisjuncts) else rewrite(e)

  protected def merge(disjuncts: Vector[Expression]): Seq[Expression] = {
    // Tests merge only within a stretch that has no barrier in it.
    val stretch = disjuncts.scanLeft(0)((n, d) => if (isBarrier(d)) n + 1 else n)
    val tests = disjuncts.map(readings(_).filter(t => isSubject(t.subject) && t.members.forall(isMember)))
    val bySubject = tests.indices.flatMap(i => tests(i).map(i -> _))
      .groupBy { case (i, test) => (stretch(i), test.subject.canonicalized) }
    val absorbed = mutable.Set.empty[Int]
    disjuncts.indices.flatMap { i =>
      if (absorbed(i)) None else tests(i).iterator.filter(canLead).flatMap { first =>
        val later = bySubject((stretch(i), first.subject.canonicalized))
          .filter { case (j, _) => j > i && absorbed.add(j) }
        if (later.isEmpty) None else Some(In(first.subject, first.members ++ later.flatMap(_._2.members)))
      }.find(_ => true).orElse(Some(disjuncts(i)))
    }
  }

  protected def readings(disjunct: Expression): Seq[Test] = disjunct match {
    case EqualTo(left, right) => Seq(Test(left, Seq(right)), Test(right, Seq(left), subjectFirst = false))
    case In(subject, members) if members.nonEmpty => Seq(Test(subject, members))
    case InSet(subject, members) if members.nonEmpty =>
      Seq(Test(subject, members.toSeq.map(Literal(_, subject.dataType))))
    case _ => Nil
  }

  /** A test that moved across a nondeterministic call would change how often that is evaluated. */
  protected def isBarrier(disjunct: Expression): Boolean = !disjunct.deterministic

  protected def isSubject(e: Expression): Boolean = e.deterministic && !e.foldable && !hasStruct(e.dataType)

  /** A member moves ahead of disjuncts that may have guarded it. */
  protected def isMember(e: Expression): Boolean = e.deterministic && cannotRaise(e)

  /** `NULL = subject` never evaluates its subject, and IN always does. */
  protected def canLead(test: Test): Boolean =
    test.subjectFirst || !test.members.head.nullable || cannotRaise(test.subject)

  protected def cannotRaise(e: Expression): Boolean = e match {
    case _: Literal | _: Attribute | _: OuterReference => true
    case cast: Cast => Cast.canUpCast(cast.child.dataType, cast.dataType) && isNumber(cast) && cannotRaise(cast.child)
    case _ => false
  }

  private def isNumber(cast: Cast): Boolean =
    Seq(cast.child.dataType, cast.dataType).forall(_.isInstanceOf[NumericType])

  private def hasStruct(t: DataType): Boolean = t match {
    case _: StructType => true
    case array: ArrayType => hasStruct(array.elementType)
    case _ => false
  }
}
