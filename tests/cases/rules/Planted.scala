// Small rules of many types and shapes. Those named Wrong... change some answer; those named Right... do not.
package planted

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.types._

abstract class Rewrite extends Rule[LogicalPlan] {
  def rewrite: PartialFunction[Expression, Expression]
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions(rewrite)
}

object WrongSelfSubtraction extends Rewrite {
  def rewrite = { case s: Subtract if s.dataType == IntegerType && s.left.semanticEquals(s.right) => Literal(0) }
}
object WrongTimesZero extends Rewrite {
  def rewrite = { case m: Multiply if m.right == Literal(0L) => m.right }
}
object WrongPlusZeroDouble extends Rewrite {
  def rewrite = { case a: Add if a.right == Literal(0.0) => a.left }
}
object WrongExcludedMiddle extends Rewrite {
  def rewrite = { case Or(IsNull(a), EqualTo(b, _)) if a.semanticEquals(b) => Literal(true) }
}
object WrongNullSafeEquality extends Rewrite {
  def rewrite = { case EqualNullSafe(a, b: Literal) => EqualTo(a, b) }
}
object WrongAbsIsPositive extends Rewrite {
  def rewrite = { case GreaterThanOrEqual(abs: Abs, Literal(0, IntegerType)) => Or(IsNotNull(abs), Literal(null, BooleanType)) }
}
object WrongShiftForDivision extends Rewrite {
  def rewrite = { case d: IntegralDivide if d.right == Literal(2L) => ShiftRight(d.left, Literal(1)) }
}
object WrongPmodIsRemainder extends Rewrite {
  def rewrite = { case p: Pmod if p.dataType == IntegerType => Remainder(p.left, p.right) }
}
object WrongCastRoundTrip extends Rewrite {
  def rewrite = { case Cast(Cast(x, FloatType, _, _), DoubleType, _, _) if x.dataType == DoubleType => x }
}
object WrongLengthOfUpper extends Rewrite {
  def rewrite = { case Length(Upper(s)) => Length(s) }
}
object WrongEmptyPrefix extends Rewrite {
  def rewrite = { case StartsWith(_, Literal(prefix, StringType)) if prefix != null && prefix.toString.isEmpty => Literal(true) }
}
object WrongConcatWs extends Rewrite {
  def rewrite = { case ConcatWs(Seq(sep, a, b)) if Seq(sep, a, b).forall(_.dataType == StringType) && sep.deterministic => Concat(Seq(a, sep, b)) }
}
object WrongGreatestAsIf extends Rewrite {
  def rewrite = { case g @ Greatest(Seq(a, b)) if g.deterministic => If(GreaterThan(a, b), a, b) }
}
object WrongSwappedBranches extends Rewrite {
  def rewrite = { case If(Not(p), a, b) => If(p, b, a) }
}
object WrongDoubledDraw extends Rewrite {
  def rewrite = { case m: Multiply if m.right == Literal(2.0) => Add(m.left, m.left) }
}
object WrongDateDiffSymmetry extends Rewrite {
  def rewrite = { case DateDiff(start: Literal, end) if !end.foldable => DateDiff(end, start) }
}
object WrongSizeOfDistinct extends Rewrite {
  def rewrite = { case size @ Size(ArrayDistinct(items), _) => size.copy(child = items) }
}
object WrongCountOfColumn extends Rewrite {
  def rewrite = { case a @ AggregateExpression(Count(Seq(_: Attribute)), _, false, _, _) => a.copy(aggregateFunction = Count(Literal(1))) }
}
object WrongOuterJoinFilter extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case Filter(test, join @ Join(_, right, LeftOuter, _, _)) if test.references.nonEmpty && test.references.subsetOf(right.outputSet) =>
      join.copy(right = Filter(test, right))
  }
}
object WrongSemiAsInner extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case join @ Join(left, _, LeftSemi, _, _) => Project(left.output, join.copy(joinType = Inner))
  }
}

object RightDoubleComplement extends Rewrite {
  def rewrite = { case BitwiseNot(BitwiseNot(x)) => x }
}
object RightPlusZero extends Rewrite {
  def rewrite = { case a: Add if a.right == Literal(0) => a.left }
}
object RightTimesOne extends Rewrite {
  def rewrite = { case m: Multiply if m.right == Literal(1.0) => m.left }
}
object RightDoubling extends Rewrite {
  def rewrite = { case m: Multiply if m.right == Literal(2) && m.deterministic && m.evalMode == EvalMode.LEGACY => Add(m.left, m.left) }
}
object RightAbsOfAbs extends Rewrite {
  def rewrite = { case Abs(inner: Abs, _) if inner.dataType == DoubleType => inner }
}
object RightEmptyString extends Rewrite {
  def rewrite = { case EqualTo(Length(s), Literal(0, IntegerType)) if s.dataType == StringType => EqualTo(s, Literal("")) }
}
object RightSelfGreatest extends Rewrite {
  def rewrite = { case Greatest(Seq(a, b)) if a.semanticEquals(b) => a }
}
object RightCoalesceAsIf extends Rewrite {
  def rewrite = { case Coalesce(Seq(a: Attribute, b)) => If(IsNull(a), b, a) }
}
object RightDoubleReverse extends Rewrite {
  def rewrite = { case Reverse(Reverse(x)) if x.dataType == StringType => x }
}
object RightMirroredJoin extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case join @ Join(left, right, RightOuter, test, hint) => Project(join.output, Join(right, left, LeftOuter, test, hint))
  }
}
