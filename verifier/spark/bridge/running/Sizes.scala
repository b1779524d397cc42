package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, CodeGenerator, ExprCode}
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.CalendarInterval

/** A run that was given up. It is no Exception, so that no `try_` function takes it for Spark's error. */
class TooLarge extends Error("A value would be too large to compute here")

/** An argument that sets the size of a result: `children.head`. For a sequence, its start and step come after. */
case class Capped(children: Seq[Expression], most: Int = Sizes.Most) extends Expression {
  override def dataType: DataType = children.head.dataType
  override def nullable: Boolean = children.head.nullable

  override def eval(row: InternalRow): Any = {
    val value = children.head.eval(row)
    if (value != null) check((value +: children.tail.map(_.eval(row))).toArray.map(_.asInstanceOf[AnyRef]))
    value
  }

  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode = {
    val codes = children.map(_.genCode(ctx))
    val boxed = codes.zip(children).map { case (c, e) => s"${c.isNull} ? null : (Object) (${CodeGenerator.boxedType(e.dataType)}) (${c.value})" }
    codes.head.copy(code = code"""
      ${codes.head.code}
      if (!${codes.head.isNull}) {
        ${codes.tail.map(_.code).mkString("\n")}
        ${ctx.addReferenceObj("cap", this)}.check(new Object[] {${boxed.mkString(", ")}});
      }""")
  }

  def check(values: Array[AnyRef]): Unit = if (!values.contains(null)) {
    val amounts = values.toSeq.zip(children).map { case (value, e) => Sizes.amount(value, e.dataType) }
    val default = Sizes.amount(1, if (dataType.isInstanceOf[IntegralType]) IntegerType else DateType)
    val size = if (amounts.size == 1) amounts.head else ((amounts.head - amounts(1)) / amounts.lift(2).filter(_ != 0).getOrElse(default)).abs
    if (size > most) throw new TooLarge
  }

  override protected def withNewChildrenInternal(fresh: IndexedSeq[Expression]): Expression = copy(children = fresh)
}

/** Keeps a generated row from making `lpad(s, n, '0')` and its like fill the heap. */
object Sizes {
  val Most = 100000
  private val MicrosPerDay = 86400e6

  private val SizeArgument = Map(
    "StringLPad" -> 1, "StringRPad" -> 1, "lpad" -> 1, "rpad" -> 1, "StringRepeat" -> 1, "StringSpace" -> 0,
    "ArrayRepeat" -> 1, "FormatNumber" -> 1)

  def capped(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries { case node => node.transformExpressionsUp(cap) }

  /** Constants are the user's own, and some functions take only those. */
  private val cap: PartialFunction[Expression, Expression] = {
    case s: Sequence if s.deterministic && !s.foldable => s.copy(stop = Capped(Seq(s.stop, s.start) ++ s.stepOpt))
    // A position counts from either end.
    case insert: ArrayInsert if insert.posExpr.deterministic && !insert.posExpr.foldable =>
      insert.copy(posExpr = Capped(Seq(insert.posExpr, Literal(0))))
    // Given the least INT, these releases read far outside the array, which ends the JVM.
    case at: ElementAt if SPARK_VERSION < "4.3" && at.left.dataType.isInstanceOf[ArrayType] && at.right.deterministic =>
      at.copy(right = Capped(Seq(at.right, Literal(0)), most = Int.MaxValue))
    case e if size(e).exists(arg => arg.dataType == IntegerType && !arg.foldable) =>
      e.withNewChildren(e.children.updated(SizeArgument(name(e)), Capped(size(e).toSeq)))
  }

  private def name(e: Expression): String = e match {
    case call: StaticInvoke => call.functionName
    case _ => e.nodeName
  }

  private def size(e: Expression): Option[Expression] = SizeArgument.get(name(e)).flatMap(e.children.lift)

  /** A number as it is, and a time or an interval in microseconds. */
  def amount(value: Any, dataType: DataType): Double = (value, dataType) match {
    case (days: Int, DateType) => days * MicrosPerDay
    case (months: Int, _: YearMonthIntervalType) => months * 30 * MicrosPerDay
    case (interval: CalendarInterval, _) => (interval.months * 30.0 + interval.days) * MicrosPerDay + interval.microseconds
    case (number: Number, _) => number.doubleValue
  }
}
