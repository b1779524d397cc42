package verifier.mutants.in_coalescing

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions._

import verifier.rules.CombineDisjunctiveInPredicates

abstract class Mutant(rule: => CombineDisjunctiveInPredicates) extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = extensions.injectOptimizerRule(_ => rule)
}

class RaisingMembers extends Mutant(new CombineDisjunctiveInPredicates {
  override def isMember(e: Expression): Boolean = e.deterministic
})

class RaisingSubject extends Mutant(new CombineDisjunctiveInPredicates {
  override def canLead(test: Test): Boolean = true
})

class NondeterministicMembers extends Mutant(new CombineDisjunctiveInPredicates {
  override def isMember(e: Expression): Boolean = !e.deterministic || super.isMember(e)
  override def isBarrier(disjunct: Expression): Boolean =
    super.isBarrier(disjunct) && !readings(disjunct).exists(test => isSubject(test.subject))
})

// A test that moves up across a nondeterministic call only skips it, which is allowed. So this one moves tests down.
class AcrossDraws extends Mutant(new CombineDisjunctiveInPredicates {
  override def isBarrier(disjunct: Expression): Boolean = false
  override def merge(disjuncts: Vector[Expression]): Seq[Expression] =
    if (disjuncts.forall(_.deterministic)) super.merge(disjuncts) else super.merge(disjuncts.reverse).reverse
})

class NullSafeEquality extends Mutant(new CombineDisjunctiveInPredicates {
  override def readings(disjunct: Expression): Seq[Test] = disjunct match {
    case EqualNullSafe(left, right) => super.readings(EqualTo(left, right))
    case _ => super.readings(disjunct)
  }
})
