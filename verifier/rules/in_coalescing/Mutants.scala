package verifier.mutants.in_coalescing

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions._

import verifier.rules.CombineDisjunctiveInPredicates

abstract class Mutant(rule: => CombineDisjunctiveInPredicates) extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = extensions.injectOptimizerRule(_ => rule)
}

class RaisingMembers extends Mutant(new CombineDisjunctiveInPredicates {
  override def isMember(e: Expression): Boolean = e.deterministic && !isFloatZero(e)
})

class RaisingSubject extends Mutant(new CombineDisjunctiveInPredicates {
  override def canLead(test: Test): Boolean = true
})

class NondeterministicSubject extends Mutant(new CombineDisjunctiveInPredicates {
  override def isSubject(e: Expression): Boolean = !e.foldable
  override def isBarrier(disjunct: Expression): Boolean = false
})

class NondeterministicMembers extends Mutant(new CombineDisjunctiveInPredicates {
  override def isMember(e: Expression): Boolean = !e.deterministic || super.isMember(e)
  override def isBarrier(disjunct: Expression): Boolean =
    super.isBarrier(disjunct) && !readings(disjunct).exists(test => isSubject(test.subject))
})

class AcrossDraws extends Mutant(new CombineDisjunctiveInPredicates {
  override def isBarrier(disjunct: Expression): Boolean = false
})

class NullSafeEquality extends Mutant(new CombineDisjunctiveInPredicates {
  override def readings(disjunct: Expression): Seq[Test] = disjunct match {
    case EqualNullSafe(left, right) => super.readings(EqualTo(left, right))
    case _ => super.readings(disjunct)
  }
})
