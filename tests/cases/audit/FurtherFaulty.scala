package acme.faulty

import java.nio.ByteBuffer

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{DeclarativeAggregate, ImperativeAggregate, TypedImperativeAggregate}
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.trees.UnaryLike
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.catalyst.util.{ArrayData, CollationFactory}
import org.apache.spark.sql.internal.types.{AbstractArrayType, StringTypeWithCollation}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Fault (backends): generated code widens a TINYINT or SMALLINT with its sign, so a negative one has too many bit changes. */
@ExpressionDescription(
  usage = "_FUNC_(n) - Returns how many adjacent pairs of bits differ in the two's complement form of `n`.",
  examples = """
    Examples:
      > SELECT _FUNC_(5);
       3
  """)
case class BitChanges(child: Expression) extends UnaryExpression with ImplicitCastInputTypes {
  override def prettyName = "bit_changes"
  override def inputTypes = Seq(if (Seq(ByteType, ShortType, IntegerType).contains(child.dataType)) child.dataType else LongType)
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  private def mask: Long = -1L >>> (65 - 8 * child.dataType.defaultSize)
  override protected def nullSafeEval(input: Any): Any = {
    val n = input.asInstanceOf[Number].longValue
    java.lang.Long.bitCount((n ^ (n >>> 1)) & mask)
  }
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode) = defineCodeGen(ctx, ev, n => child.dataType match {
    case LongType => s"java.lang.Long.bitCount(($n ^ ($n >>> 1)) & ${mask}L)"
    case IntegerType => s"java.lang.Integer.bitCount(($n ^ ($n >>> 1)) & $mask)"
    case _ => s"java.lang.Integer.bitCount(((int) $n) ^ (((int) $n) >>> 1))"
  })
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Fault (nullable): like coalesce it is nullable only if both arguments are, though two blank strings give NULL too. */
@ExpressionDescription(
  usage = "_FUNC_(a, b) - Returns the first argument that is not NULL, empty or all spaces, or NULL if there is none.",
  examples = """
    Examples:
      > SELECT _FUNC_(' ', 'b');
       b
  """)
case class FirstNonBlank(left: Expression, right: Expression)
  extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "first_non_blank"
  override def inputTypes = Seq(StringType, StringType)
  override def dataType: DataType = StringType
  override def nullable = left.nullable && right.nullable
  override def eval(input: InternalRow): Any =
    children.iterator.map(_.eval(input).asInstanceOf[UTF8String]).find(s => s != null && s.trim().numBytes > 0).orNull
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Fault (state): its early return at a NULL element skips clearing the scratch set, so the next row counts this row's values too. */
@ExpressionDescription(
  usage = "_FUNC_(array) - Returns the number of distinct integers in `array`, or NULL if it holds a NULL.",
  examples = """
    Examples:
      > SELECT _FUNC_(array(1, 2, 1));
       2
  """)
case class StrictDistinctSize(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "strict_distinct_size"
  override def inputTypes = Seq(ArrayType(IntegerType))
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override def nullable = true
  override def stateful = true
  @transient private lazy val seen = mutable.HashSet.empty[Int]
  override protected def nullSafeEval(input: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    var i = 0
    while (i < array.numElements()) {
      if (array.isNullAt(i)) return null
      seen += array.getInt(i)
      i += 1
    }
    val size = seen.size
    seen.clear()
    size
  }
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Fault (copies): withNewChildInternal leaves out the radix, so a rewritten call falls back to base 10. */
@ExpressionDescription(
  usage = "_FUNC_(n[, hex]) - Returns the sum of the digits of `n`, in base 16 if the constant `hex` is true and else in base 10.",
  examples = """
    Examples:
      > SELECT _FUNC_(255L);
       12
  """)
case class SumOfDigits(child: Expression, radix: Int = 10) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "sum_of_digits"
  def this(child: Expression) = this(child, 10)
  def this(child: Expression, hex: Expression) = this(child, SumOfDigits.radixOf(hex))
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override def sql = s"$prettyName(${child.sql}, ${radix == 16})"
  override protected def nullSafeEval(input: Any): Any =
    Iterator.iterate(input.asInstanceOf[Long])(_ / radix).takeWhile(_ != 0).map(n => (n % radix).abs.toInt).sum
  override protected def withNewChildInternal(c: Expression) = SumOfDigits(c)
}

object SumOfDigits {
  private def radixOf(hex: Expression): Int = {
    if (!hex.resolved || !hex.foldable || hex.dataType != BooleanType) {
      throw new org.apache.spark.sql.AnalysisException(
        "NON_FOLDABLE_ARGUMENT", Map("funcName" -> "`sum_of_digits`", "paramName" -> "`hex`", "paramType" -> "\"BOOLEAN\""))
    }
    if (hex.eval() == true) 16 else 10
  }
}

/** Fault (collation): it keys on lower case under every collation that is not binary, which is wrong for UNICODE and for accents. */
@ExpressionDescription(
  usage = "_FUNC_(array) - Returns how many times the most frequent non-NULL string occurs in `array`, or 0 if it has none.",
  examples = """
    Examples:
      > SELECT _FUNC_(array('a', 'b', 'a'));
       2
  """)
case class TopFrequency(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "top_frequency"
  override def inputTypes = Seq(AbstractArrayType(StringTypeWithCollation(supportsTrimCollation = false)))
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  private def elementType = child.dataType.asInstanceOf[ArrayType].elementType.asInstanceOf[StringType]
  override protected def nullSafeEval(input: Any): Any = {
    val binary = CollationFactory.fetchCollation(elementType.collationId).supportsBinaryEquality
    val strings = input.asInstanceOf[ArrayData].toSeq[UTF8String](elementType).filter(_ != null)
    strings.groupBy(s => if (binary) s else s.toLowerCase).values.map(_.size).maxOption.getOrElse(0)
  }
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Fault (type): both struct fields are nullable only if the string is, though the tail is NULL when there is no separator. */
@ExpressionDescription(
  usage = "_FUNC_(str, sep) - Splits `str` at the first `sep` into a head and a tail. The tail is NULL if `sep` does not occur.",
  examples = """
    Examples:
      > SELECT _FUNC_('k=v', '=');
       {"head":"k","tail":"v"}
  """)
case class SplitOnce(left: Expression, right: Expression)
  extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "split_once"
  override def inputTypes = Seq(StringType, StringType)
  override def dataType: DataType = new StructType().add("head", StringType, left.nullable).add("tail", StringType, left.nullable)
  override def nullIntolerant = true
  override protected def nullSafeEval(str: Any, sep: Any): Any = {
    val (text, separator) = (str.toString, sep.toString)
    val at = text.indexOf(separator)
    if (at < 0) InternalRow(UTF8String.fromString(text), null)
    else InternalRow(UTF8String.fromString(text.take(at)), UTF8String.fromString(text.drop(at + separator.length)))
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Fault (arguments): its shortcut for two NOT NULL arguments skips the whole filter, so it also keeps empty parts. */
@ExpressionDescription(
  usage = "_FUNC_(dir, name) - Joins with a slash those arguments that are neither NULL nor empty.",
  examples = """
    Examples:
      > SELECT _FUNC_('a', 'b');
       a/b
  """)
case class JoinPath(left: Expression, right: Expression)
  extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "join_path"
  override def inputTypes = Seq(StringType, StringType)
  override def dataType: DataType = StringType
  override def nullable = false
  override def eval(input: InternalRow): Any = {
    val parts = children.map(_.eval(input).asInstanceOf[UTF8String])
    val kept = if (children.exists(_.nullable)) parts.filter(p => p != null && p.numBytes > 0) else parts
    UTF8String.concatWs(UTF8String.fromString("/"), kept: _*)
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Fault (errors): a timestamp after 2262 or before 1677 overflows with a bare ArithmeticException. */
@ExpressionDescription(
  usage = "_FUNC_(timestamp) - Returns the number of nanoseconds since 1970-01-01 00:00:00 UTC.",
  examples = """
    Examples:
      > SELECT _FUNC_(TIMESTAMP'1970-01-01 00:00:01Z');
       1000000000
  """)
case class EpochNanoCount(child: Expression) extends UnaryExpression with ImplicitCastInputTypes {
  override def prettyName = "epoch_nano_count"
  override def inputTypes = Seq(TimestampType)
  override def dataType: DataType = LongType
  override def nullIntolerant = true
  override protected def nullSafeEval(micros: Any): Any = Math.multiplyExact(micros.asInstanceOf[Long], 1000L)
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode) =
    defineCodeGen(ctx, ev, micros => s"java.lang.Math.multiplyExact($micros, 1000L)")
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Fault (merge): merging two buffers with no values divides zero by zero, and the NaN spoils every later merge. */
@ExpressionDescription(
  usage = "_FUNC_(str) - Returns the mean length in characters of the non-NULL strings, or NULL if there are none.",
  examples = """
    Examples:
      > SELECT _FUNC_(s) FROM VALUES ('a'), ('abc') AS t(s);
       2.0
  """)
case class MeanTextLength(child: Expression, mutableAggBufferOffset: Int = 0, inputAggBufferOffset: Int = 0)
  extends ImperativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  override def prettyName = "mean_text_length"
  def this(child: Expression) = this(child, 0, 0)
  override def inputTypes = Seq(StringType)
  override def dataType: DataType = DoubleType
  override def nullable = true
  override val aggBufferAttributes = Seq(AttributeReference("count", LongType)(), AttributeReference("mean", DoubleType)())
  override val inputAggBufferAttributes = aggBufferAttributes.map(_.newInstance())
  override def aggBufferSchema = DataTypeUtils.fromAttributes(aggBufferAttributes)
  override def initialize(buffer: InternalRow): Unit = {
    buffer.setLong(mutableAggBufferOffset, 0L)
    buffer.setDouble(mutableAggBufferOffset + 1, 0.0)
  }
  private def add(buffer: InternalRow, count: Long, mean: Double): Unit = {
    val before = buffer.getLong(mutableAggBufferOffset)
    val total = Math.rint(before * buffer.getDouble(mutableAggBufferOffset + 1)) + Math.rint(count * mean)
    buffer.setLong(mutableAggBufferOffset, before + count)
    buffer.setDouble(mutableAggBufferOffset + 1, total / (before + count))
  }
  override def update(buffer: InternalRow, input: InternalRow): Unit = {
    val text = child.eval(input).asInstanceOf[UTF8String]
    if (text != null) add(buffer, 1L, text.numChars.toDouble)
  }
  override def merge(buffer: InternalRow, other: InternalRow): Unit =
    add(buffer, other.getLong(inputAggBufferOffset), other.getDouble(inputAggBufferOffset + 1))
  override def eval(buffer: InternalRow): Any =
    if (buffer.getLong(mutableAggBufferOffset) == 0) null else buffer.getDouble(mutableAggBufferOffset + 1)
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Fault (null-inputs): a NULL makes the condition NULL, so the row takes the else branch and votes against. */
@ExpressionDescription(
  usage = "_FUNC_(vote) - Returns the number of true values less the number of false ones. NULLs are ignored.",
  examples = """
    Examples:
      > SELECT _FUNC_(v) FROM VALUES (true), (true), (false) AS t(v);
       1
  """)
case class NetVotes(child: Expression) extends DeclarativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  override def prettyName = "net_votes"
  override def inputTypes = Seq(BooleanType)
  override def dataType: DataType = LongType
  override def nullable = false
  private lazy val net = AttributeReference("net", LongType, nullable = false)()
  override lazy val aggBufferAttributes = Seq(net)
  override lazy val initialValues = Seq(Literal(0L))
  override lazy val updateExpressions = Seq(Add(net, If(child, Literal(1L), Literal(-1L))))
  override lazy val mergeExpressions = Seq(Add(net.left, net.right))
  override lazy val evaluateExpression = net
  override def defaultResult = Some(Literal(0L))
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Fault (buffer): it writes the gaps between sorted values as four bytes, so values 2^31 or more apart are read back wrong. */
@ExpressionDescription(
  usage = "_FUNC_(n) - Returns the non-NULL value three quarters of the way up in sorted order, or NULL if there is none.",
  examples = """
    Examples:
      > SELECT _FUNC_(n) FROM VALUES (1L), (2L), (3L), (4L), (5L) AS t(n);
       4
  """)
case class UpperQuartile(child: Expression, mutableAggBufferOffset: Int = 0, inputAggBufferOffset: Int = 0)
  extends TypedImperativeAggregate[mutable.ArrayBuffer[Long]] with ImplicitCastInputTypes with UnaryLike[Expression] {
  override def prettyName = "upper_quartile"
  def this(child: Expression) = this(child, 0, 0)
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = LongType
  override def nullable = true
  override def createAggregationBuffer() = mutable.ArrayBuffer.empty[Long]
  override def update(buffer: mutable.ArrayBuffer[Long], input: InternalRow) =
    buffer ++= Option(child.eval(input)).map(_.asInstanceOf[Long])
  override def merge(buffer: mutable.ArrayBuffer[Long], other: mutable.ArrayBuffer[Long]) = buffer ++= other
  override def eval(buffer: mutable.ArrayBuffer[Long]): Any = if (buffer.isEmpty) null else buffer.sorted.apply((buffer.size * 0.75).toInt)
  override def serialize(buffer: mutable.ArrayBuffer[Long]): Array[Byte] = if (buffer.isEmpty) Array.emptyByteArray else {
    val sorted = buffer.sorted
    val out = ByteBuffer.allocate(4 + 4 * sorted.size).putLong(sorted.head)
    for (i <- 1 until sorted.size) out.putInt((sorted(i) - sorted(i - 1)).toInt)
    out.array
  }
  override def deserialize(bytes: Array[Byte]) = {
    val (in, buffer) = (ByteBuffer.wrap(bytes), createAggregationBuffer())
    if (in.hasRemaining) buffer += in.getLong
    while (in.hasRemaining) buffer += buffer.last + in.getInt
    buffer
  }
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Fault (parquet): it keeps the row's string without copying it, so a later row that reuses the memory overwrites the best so far. */
@ExpressionDescription(
  usage = "_FUNC_(str) - Returns the non-NULL string with the most bytes, the greatest one on a tie, or NULL if there is none.",
  examples = """
    Examples:
      > SELECT _FUNC_(s) FROM VALUES ('a'), ('abc') AS t(s);
       abc
  """)
case class WidestText(child: Expression, mutableAggBufferOffset: Int = 0, inputAggBufferOffset: Int = 0)
  extends TypedImperativeAggregate[Option[UTF8String]] with ImplicitCastInputTypes with UnaryLike[Expression] {
  override def prettyName = "widest_text"
  def this(child: Expression) = this(child, 0, 0)
  override def inputTypes = Seq(StringType)
  override def dataType: DataType = StringType
  override def nullable = true
  override def createAggregationBuffer(): Option[UTF8String] = None
  override def update(best: Option[UTF8String], input: InternalRow) = merge(best, Option(child.eval(input).asInstanceOf[UTF8String]))
  override def merge(best: Option[UTF8String], other: Option[UTF8String]): Option[UTF8String] = (best ++ other).reduceOption { (a, b) =>
    if (a.numBytes > b.numBytes || (a.numBytes == b.numBytes && a.binaryCompare(b) >= 0)) a else b
  }
  override def eval(best: Option[UTF8String]): Any = best.orNull
  override def serialize(best: Option[UTF8String]): Array[Byte] = best.fold(Array.emptyByteArray)(s => 1.toByte +: s.getBytes)
  override def deserialize(bytes: Array[Byte]) = Option.when(bytes.nonEmpty)(UTF8String.fromBytes(bytes.tail))
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}
