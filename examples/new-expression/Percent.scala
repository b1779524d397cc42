package acme

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode}
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.types.{DataType, IntegerType, LongType}

/** A part as a whole percentage, with a fault for each of the checklist's first seven lines. For Spark 4. */
@ExpressionDescription(usage = "_FUNC_(part, whole)", examples = """
    Examples:
      > SELECT _FUNC_(1, 4);
       25
  """)
case class FaultyPercent(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes {
  override def inputTypes = Seq(IntegerType, IntegerType)
  override def dataType: DataType = LongType
  override def nullIntolerant: Boolean = true  // Yet a NULL part counts as 0.
  override def nullable: Boolean = false  // Yet a NULL whole gives NULL.

  override def eval(row: InternalRow): Any = {
    if (right.eval(row) == null) return null
    val whole = right.eval(row).asInstanceOf[Int]  // A second evaluation.
    val part = left.eval(row).asInstanceOf[Int]
    if (part < 0) System.nanoTime  // Not deterministic.
    else if (left.foldable) (100L * part + whole) / whole  // A shortcut for constants that is off by one.
    else 100L * part / whole  // A zero raises Java's own exception.
  }

  // Generated code multiplies in 32 bits.
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode = {
    val (part, whole) = (left.genCode(ctx), right.genCode(ctx))
    ev.copy(code = code"""
      ${part.code}
      ${whole.code}
      boolean ${ev.isNull} = ${whole.isNull};
      long ${ev.value} = ${ev.isNull} ? 0 : 100 * (${part.isNull} ? 0 : ${part.value}) / ${whole.value};""")
  }

  override protected def withNewChildrenInternal(l: Expression, r: Expression): Expression = copy(l, r)
}

/** The same, mended. */
@ExpressionDescription(usage = "_FUNC_(part, whole)", examples = """
    Examples:
      > SELECT _FUNC_(1, 4);
       25
  """)
case class Percent(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes {
  override def inputTypes = Seq(IntegerType, IntegerType)
  override def dataType: DataType = LongType
  override def nullIntolerant: Boolean = true
  override def nullable: Boolean = true

  override protected def nullSafeEval(part: Any, whole: Any): Any =
    if (whole == 0) null else 100L * part.asInstanceOf[Int] / whole.asInstanceOf[Int]

  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode = nullSafeCodeGen(ctx, ev,
    (part, whole) => s"if ($whole == 0) { ${ev.isNull} = true; } else { ${ev.value} = 100L * $part / $whole; }")

  override protected def withNewChildrenInternal(l: Expression, r: Expression): Expression = copy(l, r)
}
