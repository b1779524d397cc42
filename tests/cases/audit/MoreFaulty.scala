package acme.faulty

import java.math.RoundingMode
import java.nio.ByteBuffer
import java.text.Normalizer
import java.util.regex.Pattern

import scala.collection.mutable

import org.apache.spark.sql.AnalysisException
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.trees.{BinaryLike, UnaryLike}
import org.apache.spark.sql.catalyst.util.{ArrayBasedMapData, ArrayData, GenericArrayData}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Fault (copies): its pattern is a transient val and not a lazy one, so a deserialized copy fails on text that is not ASCII. */
@ExpressionDescription(usage = "_FUNC_(str) - Returns `str` decomposed, without its combining marks.", examples = """
    Examples:
      > SELECT _FUNC_('café');
       cafe
  """)
case class StripAccents(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  @transient private val marks = Pattern.compile("\\p{M}+")

  override def prettyName = "strip_accents"
  override def inputTypes = Seq(StringType)
  override def dataType: DataType = child.dataType
  override def nullIntolerant = true
  override protected def nullSafeEval(input: Any): Any = {
    val text = input.asInstanceOf[UTF8String]
    if (text.isFullAscii) text
    else UTF8String.fromString(marks.matcher(Normalizer.normalize(text.toString, Normalizer.Form.NFD)).replaceAll(""))
  }
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (sql): it puts the separator between quotes unescaped, so an apostrophe or a backslash does not parse back. */
@ExpressionDescription(usage = "_FUNC_(n[, sep]) - Writes `n` with the constant `sep`, or a comma, between thousands.", examples = """
    Examples:
      > SELECT _FUNC_(1234567);
       1,234,567
      > SELECT _FUNC_(-1234567, '.');
       -1.234.567
  """)
case class GroupDigits(child: Expression, separator: String) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  def this(child: Expression) = this(child, ",")
  def this(child: Expression, separator: Expression) = this(child, GroupDigits.constant(separator))

  override def prettyName = "group_digits"
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = StringType
  override def nullIntolerant = true
  override def sql = s"$prettyName(${child.sql}, '$separator')"
  override protected def nullSafeEval(input: Any): Any = {
    val (sign, digits) = input.toString.span(_ == '-')
    UTF8String.fromString(digits.reverse.grouped(3).map(_.reverse).toSeq.reverse.mkString(sign, separator, ""))
  }
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

object GroupDigits {
  private def constant(separator: Expression): String = (if (separator.foldable) separator.eval() else null) match {
    case text: UTF8String => text.toString
    case _ => throw new AnalysisException(
      "NON_FOLDABLE_ARGUMENT", Map("funcName" -> "`group_digits`", "paramName" -> "`sep`", "paramType" -> "\"STRING\""))
  }
}

/** Fault (floats): it hashes the bits of each element, so 0.0 and -0.0 count as two values. */
@ExpressionDescription(usage = "_FUNC_(array) - Returns whether two non-NULL numbers in `array` are equal.", examples = """
    Examples:
      > SELECT _FUNC_(array(1.5D, 2D, 1.5D));
       true
  """)
case class ArrayHasRepeats(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "array_has_repeats"
  override def inputTypes = Seq(ArrayType(DoubleType))
  override def dataType: DataType = BooleanType
  override def nullIntolerant = true
  override protected def nullSafeEval(input: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    val seen = mutable.HashSet.empty[Long]
    (0 until array.numElements()).exists(i => !array.isNullAt(i) && !seen.add(java.lang.Double.doubleToLongBits(array.getDouble(i))))
  }
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (null-intolerance): below the lower bound it returns before it reads the upper one, which may be NULL. */
@ExpressionDescription(usage = "_FUNC_(n, low, high) - Returns `low` if `n` is below it, or else the lesser of `n` and `high`.",
  examples = """
    Examples:
      > SELECT _FUNC_(15, 0, 10);
       10
  """)
case class ClampBetween(first: Expression, second: Expression, third: Expression)
  extends TernaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "clamp_between"
  override def inputTypes = Seq.fill(3)(LongType)
  override def dataType: DataType = LongType
  override def nullIntolerant = true
  override def eval(row: InternalRow): Any = {
    val n = first.eval(row)
    if (n == null) return null
    val low = second.eval(row)
    if (low == null || n.asInstanceOf[Long] < low.asInstanceOf[Long]) return low
    val high = third.eval(row)
    if (high == null) null else Math.min(n.asInstanceOf[Long], high.asInstanceOf[Long])
  }
  override protected def withNewChildrenInternal(a: Expression, b: Expression, c: Expression) = copy(a, b, c)
}

/** Fault (folding): its shortcut for two constants counts UTF-16 units, so a character beyond U+FFFF counts twice. */
@ExpressionDescription(usage = "_FUNC_(str, limit) - Returns `limit` less the number of characters in `str`.", examples = """
    Examples:
      > SELECT _FUNC_('Spark', 8);
       3
  """)
case class CharsLeft(left: Expression, right: Expression)
  extends Expression with RuntimeReplaceable with ImplicitCastInputTypes with BinaryLike[Expression] {
  override def prettyName = "chars_left"
  override def inputTypes = Seq(StringType, IntegerType)
  override lazy val replacement: Expression = (if (children.forall(_.foldable)) children.map(_.eval()) else Nil) match {
    case Seq(text: UTF8String, limit: Int) => Literal(limit.toLong - text.toString.length)
    case _ => Subtract(Cast(right, LongType), Cast(Length(left), LongType))
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Fault (state): generated code returns the same array again when the length repeats, so a later row overwrites the result. */
@ExpressionDescription(usage = "_FUNC_(bin) - Returns `bin` with every bit flipped.", examples = """
    Examples:
      > SELECT hex(_FUNC_(X'0FA0'));
       F05F
  """)
case class InvertBytes(child: Expression) extends UnaryExpression with ImplicitCastInputTypes {
  override def prettyName = "invert_bytes"
  override def inputTypes = Seq(BinaryType)
  override def dataType: DataType = BinaryType
  override def nullIntolerant = true
  override def stateful = true
  override protected def nullSafeEval(input: Any): Any = input.asInstanceOf[Array[Byte]].map(byte => (~byte).toByte)
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode) = {
    val out = ctx.addMutableState("byte[]", "inverted", v => s"$v = new byte[0];", forceInline = true)
    val i = ctx.freshName("i")
    nullSafeCodeGen(ctx, ev, bytes =>
      s"""
         |if ($out.length != $bytes.length) $out = new byte[$bytes.length];
         |for (int $i = 0; $i < $bytes.length; $i++) {
         |  $out[$i] = (byte) ~$bytes[$i];
         |}
         |${ev.value} = $out;
       """.stripMargin)
  }
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (state): it keeps a scratch builder but is not declared stateful, so threads that share a plan share the builder. */
@ExpressionDescription(usage = "_FUNC_(str) - Cuts each run of ASCII spaces in `str` down to one space.", examples = """
    Examples:
      > SELECT _FUNC_('Spark   SQL');
       Spark SQL
  """)
case class SqueezeSpaces(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  @transient private lazy val scratch = new java.io.ByteArrayOutputStream()

  override def prettyName = "squeeze_spaces"
  override def inputTypes = Seq(StringType)
  override def dataType: DataType = child.dataType
  override def nullIntolerant = true
  override protected def nullSafeEval(input: Any): Any = {
    val bytes = input.asInstanceOf[UTF8String].getBytes
    scratch.reset()
    for (i <- bytes.indices if i == 0 || bytes(i) != ' ' || bytes(i - 1) != ' ') scratch.write(bytes(i))
    UTF8String.fromBytes(scratch.toByteArray)
  }
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (type): its precision leaves no digit for a carry, so 99.5 as a DECIMAL(3, 1) gives 100 as a DECIMAL(2, 0). */
@ExpressionDescription(usage = "_FUNC_(d) - Rounds the decimal `d` away from zero to a whole number.", examples = """
    Examples:
      > SELECT _FUNC_(-12.1);
       -13
  """)
case class RoundAway(child: Expression) extends UnaryExpression with ExpectsInputTypes with CodegenFallback {
  override def prettyName = "round_away"
  override def inputTypes = Seq(DecimalType)
  override def dataType: DataType = child.dataType match {
    case decimal: DecimalType => DecimalType(Math.max(decimal.precision - decimal.scale, 1), 0)
    case _ => DecimalType.USER_DEFAULT
  }
  override def nullIntolerant = true
  override protected def nullSafeEval(input: Any): Any = Decimal(input.asInstanceOf[Decimal].toJavaBigDecimal.setScale(0, RoundingMode.UP))
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (order): of a value and its negative it keeps whichever comes first, and its documentation does not say so. */
@ExpressionDescription(usage = "_FUNC_(n) - Returns the non-NULL value that is farthest from zero, or NULL if none.", examples = """
    Examples:
      > SELECT _FUNC_(col) FROM VALUES (4), (-9), (7) AS tab(col);
       -9
  """, group = "agg_funcs")
case class PeakValue(child: Expression) extends DeclarativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  private lazy val peak = AttributeReference("peak", IntegerType)()

  private def farther(kept: Expression, next: Expression): Expression =
    If(Or(IsNull(kept), GreaterThan(Abs(Cast(next, LongType)), Abs(Cast(kept, LongType)))), next, kept)

  override def prettyName = "peak_value"
  override def inputTypes = Seq(IntegerType)
  override def dataType: DataType = IntegerType
  override def nullable = true
  override lazy val aggBufferAttributes = Seq(peak)
  override lazy val initialValues: Seq[Expression] = Seq(Literal(null, IntegerType))
  override lazy val updateExpressions: Seq[Expression] = Seq(farther(peak, child))
  override lazy val mergeExpressions: Seq[Expression] = Seq(farther(peak.left, peak.right))
  override lazy val evaluateExpression: Expression = peak
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (no-rows): it gives 64 for no rows while its defaultResult, which a correlated subquery uses, is 0. */
@ExpressionDescription(usage = "_FUNC_(n) - Counts the bits of a BIGINT that no non-NULL value sets.", examples = """
    Examples:
      > SELECT _FUNC_(col) FROM VALUES (1), (6), (NULL) AS tab(col);
       61
  """, group = "agg_funcs")
case class UnusedBits(child: Expression) extends DeclarativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  private lazy val used = AttributeReference("used", LongType, nullable = false)()

  override def prettyName = "unused_bits"
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = IntegerType
  override def nullable = false
  override def defaultResult = Some(Literal(0))
  override lazy val aggBufferAttributes = Seq(used)
  override lazy val initialValues: Seq[Expression] = Seq(Literal(0L))
  override lazy val updateExpressions: Seq[Expression] = Seq(BitwiseOr(used, Coalesce(Seq(child, Literal(0L)))))
  override lazy val mergeExpressions: Seq[Expression] = Seq(BitwiseOr(used.left, used.right))
  override lazy val evaluateExpression: Expression = BitwiseCount(BitwiseNot(used))
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (distinct-filter): it drops DISTINCT, which cannot change its answer, and loses the FILTER clause along with it. */
@ExpressionDescription(usage = "_FUNC_(n) - Returns the greatest common divisor of the non-NULL values, or NULL if none.", examples = """
    Examples:
      > SELECT _FUNC_(col) FROM VALUES (12), (-18), (NULL) AS tab(col);
       6
  """, group = "agg_funcs")
case class CommonDivisor(child: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends ImperativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  def this(child: Expression) = this(child, 0, 0)

  private def include(buffer: InternalRow, n: Long): Unit = {
    val kept = if (buffer.isNullAt(mutableAggBufferOffset)) 0L else buffer.getLong(mutableAggBufferOffset)
    buffer.setLong(mutableAggBufferOffset, BigInt(kept).gcd(BigInt(n)).toLong)
  }

  override def prettyName = "common_divisor"
  override def inputTypes = Seq(IntegerType)
  override def dataType: DataType = LongType
  override def nullable = true
  override def toAggregateExpression(isDistinct: Boolean, filter: Option[Expression]): AggregateExpression =
    if (isDistinct) toAggregateExpression() else super.toAggregateExpression(isDistinct, filter)
  override val aggBufferSchema = new StructType().add("divisor", LongType)
  override val aggBufferAttributes = aggBufferSchema.map(f => AttributeReference(f.name, f.dataType, f.nullable)())
  override val inputAggBufferAttributes = aggBufferAttributes.map(_.newInstance())
  override def initialize(buffer: InternalRow): Unit = buffer.setNullAt(mutableAggBufferOffset)
  override def update(buffer: InternalRow, row: InternalRow): Unit = {
    val n = child.eval(row)
    if (n != null) include(buffer, n.asInstanceOf[Int])
  }
  override def merge(buffer: InternalRow, other: InternalRow): Unit =
    if (!other.isNullAt(inputAggBufferOffset)) include(buffer, other.getLong(inputAggBufferOffset))
  override def eval(buffer: InternalRow): Any =
    if (buffer.isNullAt(mutableAggBufferOffset)) null else buffer.getLong(mutableAggBufferOffset)
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Fault (type): valueContainsNull follows the key's nullability and not the value's, though a key with only NULLs maps to NULL. */
@ExpressionDescription(usage = """
    _FUNC_(key, n) - Maps each non-NULL key to its largest `n`, or to NULL if its every `n` is NULL.
  """, examples = """
    Examples:
      > SELECT _FUNC_(k, n) FROM VALUES (1, 5), (2, 3), (1, 8) AS tab(k, n);
       {1:8,2:3}
  """, group = "agg_funcs")
case class MaxPerKey(left: Expression, right: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends TypedImperativeAggregate[mutable.TreeMap[Int, Option[Long]]] with ImplicitCastInputTypes with BinaryLike[Expression] {
  def this(left: Expression, right: Expression) = this(left, right, 0, 0)

  private type Maxima = mutable.TreeMap[Int, Option[Long]]

  private def offer(maxima: Maxima, key: Int, n: Option[Long]): Unit = maxima(key) = (maxima.getOrElse(key, None) ++ n).maxOption

  override def prettyName = "max_per_key"
  override def inputTypes = Seq(IntegerType, LongType)
  override def dataType: DataType = MapType(IntegerType, LongType, left.nullable)
  override def nullable = false
  override def defaultResult = Some(Literal(eval(createAggregationBuffer()), dataType))
  override def createAggregationBuffer(): Maxima = mutable.TreeMap.empty
  override def update(maxima: Maxima, row: InternalRow): Maxima = {
    val key = left.eval(row)
    if (key != null) offer(maxima, key.asInstanceOf[Int], Option(right.eval(row)).map(_.asInstanceOf[Long]))
    maxima
  }
  override def merge(maxima: Maxima, other: Maxima): Maxima = {
    other.foreachEntry(offer(maxima, _, _))
    maxima
  }
  override def eval(maxima: Maxima): Any = new ArrayBasedMapData(
    new GenericArrayData(maxima.keysIterator.toArray[Any]),
    new GenericArrayData(maxima.valuesIterator.map(_.map(Long.box).orNull).toArray[Any]))
  override def serialize(maxima: Maxima): Array[Byte] = {
    val out = ByteBuffer.allocate(13 * maxima.size)
    maxima.foreachEntry((key, n) => out.putInt(key).put(n.size.toByte).putLong(n.getOrElse(0L)))
    out.array()
  }
  override def deserialize(bytes: Array[Byte]): Maxima = {
    val in = ByteBuffer.wrap(bytes)
    val maxima = createAggregationBuffer()
    while (in.hasRemaining) {
      val (key, present, n) = (in.getInt(), in.get() == 1, in.getLong())
      maxima(key) = Option.when(present)(n)
    }
    maxima
  }
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(left = l, right = r)
}
