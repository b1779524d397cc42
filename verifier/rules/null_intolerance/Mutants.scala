package verifier.mutants.null_intolerance

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.{JoinType, LeftOuter, RightOuter}

import verifier.rules.InferMissedNotNulls

abstract class Mutant(rule: => InferMissedNotNulls) extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = extensions.injectPreCBORule(_ => rule)
}

class IntolerantCoalesce extends Mutant(new InferMissedNotNulls {
  override def strictInputs(e: Expression): Seq[Expression] = e match {
    case _: Coalesce => e.children
    case _ => super.strictInputs(e)
  }
})

class IntolerantNullSafeEquality extends Mutant(new InferMissedNotNulls {
  override def strictInputs(e: Expression): Seq[Expression] = e match {
    case _: EqualNullSafe => e.children
    case _ => super.strictInputs(e)
  }
})

class IntolerantOr extends Mutant(new InferMissedNotNulls {
  override def strictInputs(e: Expression): Seq[Expression] = e match {
    case _: Or => e.children
    case _ => super.strictInputs(e)
  }
})

// By the time that this rule runs, Spark has turned `NOT (x IS NOT NULL)` into `x IS NULL`.
class IntolerantNegatedNotNull extends Mutant(new InferMissedNotNulls {
  override def strictInputs(e: Expression): Seq[Expression] = e match {
    case Not(IsNotNull(tested)) => Seq(tested)
    case IsNull(tested) => Seq(tested)
    case _ => super.strictInputs(e)
  }
})

class IntolerantInMembers extends Mutant(new InferMissedNotNulls {
  override def strictInputs(e: Expression): Seq[Expression] = e match {
    case _: In => e.children
    case _ => super.strictInputs(e)
  }
})

class PreservedSide extends Mutant(new InferMissedNotNulls {
  override def dropsUnmatchedLeft(joinType: JoinType): Boolean =
    joinType == LeftOuter || super.dropsUnmatchedLeft(joinType)
  override def dropsUnmatchedRight(joinType: JoinType): Boolean =
    joinType == RightOuter || super.dropsUnmatchedRight(joinType)
})
