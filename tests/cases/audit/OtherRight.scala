package acme.right

import java.nio.ByteBuffer
import java.util.BitSet

import scala.collection.mutable.ArrayBuffer

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{DeclarativeAggregate, ImperativeAggregate, TypedImperativeAggregate}
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.trees.{BinaryLike, UnaryLike}
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.internal.types.StringTypeWithCollation
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** It tells -0.0 from 0.0, as is its purpose, and it neither compares nor hashes values. */
@ExpressionDescription(
  usage = "_FUNC_(x) - Returns `x` in hexadecimal floating-point notation, keeping the sign of a zero.",
  examples = """
    Examples:
      > SELECT _FUNC_(3D);
       0x1.8p1
      > SELECT _FUNC_(double('-0.0'));
       -0x0.0p0
  """)
case class HexFloat(child: Expression) extends UnaryExpression with ImplicitCastInputTypes {
  override def prettyName = "hex_float"
  override def inputTypes = Seq(DoubleType)
  override def dataType: DataType = StringType
  override def nullIntolerant = true
  override protected def nullSafeEval(x: Any): Any = UTF8String.fromString(java.lang.Double.toHexString(x.asInstanceOf[Double]))
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode) =
    defineCodeGen(ctx, ev, x => s"UTF8String.fromString(java.lang.Double.toHexString($x))")
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** It takes collated strings but only moves characters, so equal strings can give unequal results, as with reverse. */
@ExpressionDescription(
  usage = "_FUNC_(str, n) - Rotates `str` left by `n` characters, or right if `n` is negative.",
  examples = """
    Examples:
      > SELECT _FUNC_('spark', 2);
       arksp
      > SELECT _FUNC_('spark', -1);
       kspar
  """)
case class RotateText(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "rotate_text"
  override def inputTypes = Seq(StringTypeWithCollation(supportsTrimCollation = true), IntegerType)
  override def dataType: DataType = left.dataType
  override def nullIntolerant = true
  override protected def nullSafeEval(str: Any, n: Any): Any = {
    val text = str.asInstanceOf[UTF8String]
    val length = text.numChars()
    val cut = if (length == 0) 0 else Math.floorMod(n.asInstanceOf[Int], length)
    UTF8String.concat(text.substring(cut, length), text.substring(0, cut))
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** It keeps a scratch set between rows, but clears it before each use and is declared stateful. */
@ExpressionDescription(
  usage = "_FUNC_(bytes) - Returns how many different byte values `bytes` holds.",
  examples = """
    Examples:
      > SELECT _FUNC_(X'00FF00');
       2
  """)
case class ByteVariety(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  @transient private lazy val seen = new BitSet(256)

  override def prettyName = "byte_variety"
  override def inputTypes = Seq(BinaryType)
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override def stateful = true
  override protected def nullSafeEval(input: Any): Any = {
    seen.clear()
    input.asInstanceOf[Array[Byte]].foreach(b => seen.set(b & 0xff))
    seen.cardinality()
  }
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Calls with swapped arguments are semantically equal, rightly, and it cannot overflow at the ends of the range. */
@ExpressionDescription(
  usage = "_FUNC_(a, b) - Returns the mean of two integers, rounded down.",
  examples = """
    Examples:
      > SELECT _FUNC_(-3, 0);
       -2
      > SELECT _FUNC_(9223372036854775807, 9223372036854775805);
       9223372036854775806
  """)
case class FloorMidpoint(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes {
  override def prettyName = "floor_midpoint"
  override def inputTypes = Seq(LongType, LongType)
  override def dataType: DataType = LongType
  override def nullIntolerant = true
  override lazy val canonicalized: Expression = {
    val (a, b) = (left.canonicalized, right.canonicalized)
    if (a.hashCode() <= b.hashCode()) FloorMidpoint(a, b) else FloorMidpoint(b, a)
  }
  override protected def nullSafeEval(l: Any, r: Any): Any = {
    val (a, b) = (l.asInstanceOf[Long], r.asInstanceOf[Long])
    (a & b) + ((a ^ b) >> 1)
  }
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode) = defineCodeGen(ctx, ev, (a, b) => s"($a & $b) + (($a ^ $b) >> 1)")
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** It skips its second argument when it can, and is not nullable when only its first argument is. */
@ExpressionDescription(
  usage = "_FUNC_(str, fallback) - Returns `fallback` if `str` is NULL or has no characters, and `str` otherwise.",
  examples = """
    Examples:
      > SELECT _FUNC_('', 'none');
       none
      > SELECT _FUNC_('a', NULL);
       a
  """)
case class TextOrElse(left: Expression, right: Expression)
  extends Expression with ImplicitCastInputTypes with BinaryLike[Expression] with ConditionalExpression with CodegenFallback {
  override def prettyName = "text_or_else"
  override def inputTypes = Seq(StringType, StringType)
  override def dataType: DataType = StringType
  override def nullable = right.nullable
  override def alwaysEvaluatedInputs = Seq(left)
  override def withNewAlwaysEvaluatedInputs(inputs: Seq[Expression]) = copy(left = inputs.head)
  override def branchGroups: Seq[Seq[Expression]] = Nil
  override def eval(input: InternalRow): Any = {
    val text = left.eval(input).asInstanceOf[UTF8String]
    if (text == null || text.numBytes() == 0) right.eval(input) else text
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** NULL inputs change its answer, as documented, and over no rows it gives true, not NULL. */
@ExpressionDescription(
  usage = "_FUNC_(expr) - Returns false if `expr` is NULL in any row and true otherwise, also for no rows. NULLs are not ignored.",
  examples = """
    Examples:
      > SELECT _FUNC_(n) FROM VALUES (1), (NULL) AS t(n);
       false
  """)
case class AllPresent(child: Expression) extends DeclarativeAggregate with UnaryLike[Expression] {
  private lazy val present = AttributeReference("present", BooleanType, nullable = false)()

  override def prettyName = "all_present"
  override def dataType: DataType = BooleanType
  override def nullable = false
  override def defaultResult = Some(Literal(true))
  override lazy val aggBufferAttributes = Seq(present)
  override lazy val initialValues: Seq[Expression] = Seq(Literal(true))
  override lazy val updateExpressions: Seq[Expression] = Seq(And(IsNotNull(child), present))
  override lazy val mergeExpressions: Seq[Expression] = Seq(And(present.left, present.right))
  override lazy val evaluateExpression: Expression = present
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Its answer depends on the order of the rows, and its documentation says so. */
@ExpressionDescription(
  usage = "_FUNC_(n) - Returns the first positive value, or NULL. It is non-deterministic: the result depends on the order of the rows.",
  examples = """
    Examples:
      > SELECT _FUNC_(n) FROM VALUES (-1), (NULL), (7) AS t(n);
       7
  """)
case class FirstPositive(child: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends ImperativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  def this(child: Expression) = this(child, 0, 0)

  private def offer(buffer: InternalRow, n: Long): Unit =
    if (n > 0 && buffer.getLong(mutableAggBufferOffset) == 0) buffer.setLong(mutableAggBufferOffset, n)

  override def prettyName = "first_positive"
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = LongType
  override def nullable = true
  override lazy val aggBufferAttributes = Seq(AttributeReference("first", LongType, nullable = false)())
  override lazy val aggBufferSchema = DataTypeUtils.fromAttributes(aggBufferAttributes)
  override lazy val inputAggBufferAttributes = aggBufferAttributes.map(_.newInstance())
  override def initialize(buffer: InternalRow): Unit = buffer.setLong(mutableAggBufferOffset, 0L)
  override def update(buffer: InternalRow, input: InternalRow): Unit = {
    val value = child.eval(input)
    if (value != null) offer(buffer, value.asInstanceOf[Long])
  }
  override def merge(buffer: InternalRow, other: InternalRow): Unit = offer(buffer, other.getLong(inputAggBufferOffset))
  override def eval(buffer: InternalRow): Any = {
    val first = buffer.getLong(mutableAggBufferOffset)
    if (first == 0) null else first
  }
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Its eval sorts the buffer in place and its serialized bytes depend on row order, but neither changes an answer. */
@ExpressionDescription(
  usage = "_FUNC_(n) - Returns the middle non-NULL value, the lower of two, or NULL if there are no values.",
  examples = """
    Examples:
      > SELECT _FUNC_(n) FROM VALUES (9), (1), (4), (7) AS t(n);
       4
  """)
case class LowMedian(child: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends TypedImperativeAggregate[ArrayBuffer[Long]] with ImplicitCastInputTypes with UnaryLike[Expression] {
  def this(child: Expression) = this(child, 0, 0)

  override def prettyName = "low_median"
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = LongType
  override def nullable = true
  override def createAggregationBuffer() = ArrayBuffer.empty[Long]
  override def update(values: ArrayBuffer[Long], input: InternalRow) = values ++= Option(child.eval(input)).map(_.asInstanceOf[Long])
  override def merge(values: ArrayBuffer[Long], other: ArrayBuffer[Long]) = values ++= other
  override def eval(values: ArrayBuffer[Long]): Any = if (values.isEmpty) null else values.sortInPlace().apply((values.length - 1) / 2)
  override def serialize(values: ArrayBuffer[Long]) = {
    val out = ByteBuffer.allocate(values.length * java.lang.Long.BYTES)
    values.foreach(n => out.putLong(n))
    out.array()
  }
  override def deserialize(bytes: Array[Byte]) = {
    val in = ByteBuffer.wrap(bytes)
    ArrayBuffer.fill(bytes.length / java.lang.Long.BYTES)(in.getLong())
  }
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(c)
}
