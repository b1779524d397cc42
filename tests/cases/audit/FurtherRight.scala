package acme.right

import java.nio.ByteBuffer

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{DeclarativeAggregate, ImperativeAggregate, TypedImperativeAggregate}
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.trees.UnaryLike
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData, SQLOrderingUtil}
import org.apache.spark.sql.internal.types.{AbstractArrayType, StringTypeWithCollation}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** It overflows on purpose without an error, and its generated code is not written like its interpreter. */
@ExpressionDescription(
  usage = "_FUNC_(a, b) - Returns `a` + `b`, or the nearest BIGINT if the sum is out of range.",
  examples = """
    Examples:
      > SELECT _FUNC_(9223372036854775807L, 1L);
       9223372036854775807
  """)
case class CappedAdd(left: Expression, right: Expression)
  extends BinaryExpression with ImplicitCastInputTypes {
  override def prettyName = "capped_add"
  override def inputTypes = Seq(LongType, LongType)
  override def dataType: DataType = LongType
  override def nullIntolerant = true
  override protected def nullSafeEval(a: Any, b: Any): Any =
    (BigInt(a.asInstanceOf[Long]) + b.asInstanceOf[Long]).max(Long.MinValue).min(Long.MaxValue).toLong
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode) = nullSafeCodeGen(ctx, ev, (a, b) =>
    s"""
       |${ev.value} = $a + $b;
       |if ((($a ^ ${ev.value}) & ($b ^ ${ev.value})) < 0L) {
       |  ${ev.value} = $a < 0L ? java.lang.Long.MIN_VALUE : java.lang.Long.MAX_VALUE;
       |}
     """.stripMargin)
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** It picks among equal doubles by position, with -0.0 equal to 0.0 and NaN above all, and gives NULL for some NOT NULL arrays. */
@ExpressionDescription(
  usage = "_FUNC_(array) - Returns the 1-based position of the first greatest non-NULL element, or NULL if there is none.",
  examples = """
    Examples:
      > SELECT _FUNC_(array(1D, 3D, 3D));
       2
  """)
case class PositionOfGreatest(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "position_of_greatest"
  override def inputTypes = Seq(ArrayType(DoubleType))
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override def nullable = true
  override protected def nullSafeEval(input: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    (0 until array.numElements()).filterNot(array.isNullAt)
      .reduceOption((best, i) => if (SQLOrderingUtil.compareDoubles(array.getDouble(i), array.getDouble(best)) > 0) i else best)
      .map(i => Int.box(i + 1)).orNull
  }
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** It accepts collated strings and tells equal ones apart by their size, but never compares, searches or hashes them. */
@ExpressionDescription(
  usage = "_FUNC_(array) - Returns the size in bytes of each string in `array`. NULL elements stay NULL.",
  examples = """
    Examples:
      > SELECT _FUNC_(array('ab', NULL));
       [2,null]
  """)
case class OctetSizes(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "octet_sizes"
  override def inputTypes = Seq(AbstractArrayType(StringTypeWithCollation(supportsTrimCollation = true)))
  override def dataType: DataType = child.dataType match {
    case ArrayType(_, containsNull) => ArrayType(IntegerType, containsNull)
    case _ => ArrayType(IntegerType)
  }
  override def nullIntolerant = true
  override protected def nullSafeEval(input: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    new GenericArrayData(Array.tabulate[Any](array.numElements())(i => if (array.isNullAt(i)) null else array.getUTF8String(i).numBytes))
  }
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** It leaves its scratch set dirty on an early return, but clears it on entry and is declared stateful. */
@ExpressionDescription(
  usage = "_FUNC_(bytes) - Returns the 1-based position of the first byte that occurred before, or 0 if none did.",
  examples = """
    Examples:
      > SELECT _FUNC_(X'010201');
       3
  """)
case class FirstRepeatedByte(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "first_repeated_byte"
  override def inputTypes = Seq(BinaryType)
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override def stateful = true
  @transient private lazy val seen = mutable.BitSet.empty
  override protected def nullSafeEval(input: Any): Any = {
    seen.clear()
    input.asInstanceOf[Array[Byte]].indexWhere(b => !seen.add(b & 0xff)) + 1
  }
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Its result type has no digits before the point, which is still enough for every value. */
@ExpressionDescription(
  usage = "_FUNC_(decimal) - Returns the part of `decimal` after the point, with its sign.",
  examples = """
    Examples:
      > SELECT _FUNC_(-12.75);
       -0.75
  """)
case class FractionOf(child: Expression) extends UnaryExpression with ExpectsInputTypes with CodegenFallback {
  override def prettyName = "fraction_of"
  override def inputTypes = Seq(DecimalType)
  override def dataType: DataType = DecimalType(scale.max(1), scale)
  override def nullIntolerant = true
  private def scale = child.dataType.asInstanceOf[DecimalType].scale.max(0)
  override protected def nullSafeEval(input: Any): Any = {
    val value = input.asInstanceOf[Decimal].toJavaBigDecimal
    Decimal(value.subtract(value.setScale(0, java.math.RoundingMode.DOWN)).setScale(scale), scale.max(1), scale)
  }
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** NULL rows change its answer, as documented, and it is never NULL, even over no rows. */
@ExpressionDescription(
  usage = "_FUNC_(expr) - Returns the number of rows in which `expr` is NULL. NULLs are counted, not ignored.",
  examples = """
    Examples:
      > SELECT _FUNC_(n) FROM VALUES (1), (NULL) AS t(n);
       1
  """)
case class CountMissing(child: Expression) extends DeclarativeAggregate with UnaryLike[Expression] {
  override def prettyName = "count_missing"
  override def dataType: DataType = LongType
  override def nullable = false
  private lazy val missing = AttributeReference("missing", LongType, nullable = false)()
  override lazy val aggBufferAttributes = Seq(missing)
  override lazy val initialValues = Seq(Literal(0L))
  override lazy val updateExpressions = Seq(If(IsNull(child), Add(missing, Literal(1L)), missing))
  override lazy val mergeExpressions = Seq(Add(missing.left, missing.right))
  override lazy val evaluateExpression = missing
  override def defaultResult = Some(Literal(0L))
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Its answer over no rows is 1, not 0 or NULL, and repeated values change it, so DISTINCT matters. */
@ExpressionDescription(
  usage = "_FUNC_(n) - Returns the product of the non-NULL values modulo 1000000007, never negative, or 1 if there are none.",
  examples = """
    Examples:
      > SELECT _FUNC_(n) FROM VALUES (2L), (3L), (NULL) AS t(n);
       6
  """)
case class ModularProduct(child: Expression, mutableAggBufferOffset: Int = 0, inputAggBufferOffset: Int = 0)
  extends ImperativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  override def prettyName = "modular_product"
  def this(child: Expression) = this(child, 0, 0)
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = LongType
  override def nullable = false
  override def defaultResult = Some(Literal(1L))
  override val aggBufferAttributes = Seq(AttributeReference("product", LongType, nullable = false)())
  override val inputAggBufferAttributes = aggBufferAttributes.map(_.newInstance())
  override def aggBufferSchema = DataTypeUtils.fromAttributes(aggBufferAttributes)
  private def multiply(buffer: InternalRow, n: Long): Unit =
    buffer.setLong(mutableAggBufferOffset, buffer.getLong(mutableAggBufferOffset) * Math.floorMod(n, 1000000007L) % 1000000007L)
  override def initialize(buffer: InternalRow): Unit = buffer.setLong(mutableAggBufferOffset, 1L)
  override def update(buffer: InternalRow, input: InternalRow): Unit =
    Option(child.eval(input)).foreach(n => multiply(buffer, n.asInstanceOf[Long]))
  override def merge(buffer: InternalRow, other: InternalRow): Unit = multiply(buffer, other.getLong(inputAggBufferOffset))
  override def eval(buffer: InternalRow): Any = buffer.getLong(mutableAggBufferOffset)
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Its buffer and its serialized bytes follow row order though its answer does not, and an empty buffer is no bytes. */
@ExpressionDescription(
  usage = "_FUNC_(str) - Returns the distinct lengths in characters of the non-NULL strings, in ascending order.",
  examples = """
    Examples:
      > SELECT _FUNC_(s) FROM VALUES ('abc'), ('a'), ('b') AS t(s);
       [1,3]
  """)
case class LengthsSeen(child: Expression, mutableAggBufferOffset: Int = 0, inputAggBufferOffset: Int = 0)
  extends TypedImperativeAggregate[mutable.Set[Int]] with ImplicitCastInputTypes with UnaryLike[Expression] {
  override def prettyName = "lengths_seen"
  def this(child: Expression) = this(child, 0, 0)
  override def inputTypes = Seq(StringType)
  override def dataType: DataType = ArrayType(IntegerType, containsNull = false)
  override def nullable = false
  override def defaultResult = Some(Literal.create(Array.empty[Int], dataType))
  override def createAggregationBuffer(): mutable.Set[Int] = mutable.LinkedHashSet.empty[Int]
  override def update(buffer: mutable.Set[Int], input: InternalRow) =
    buffer ++= Option(child.eval(input)).map(_.asInstanceOf[UTF8String].numChars)
  override def merge(buffer: mutable.Set[Int], other: mutable.Set[Int]) = buffer ++= other
  override def eval(buffer: mutable.Set[Int]): Any = new GenericArrayData(buffer.toArray.sorted)
  override def serialize(buffer: mutable.Set[Int]): Array[Byte] = buffer.foldLeft(ByteBuffer.allocate(4 * buffer.size))(_.putInt(_)).array
  override def deserialize(bytes: Array[Byte]) = {
    val in = ByteBuffer.wrap(bytes)
    createAggregationBuffer() ++= Iterator.fill(bytes.length / 4)(in.getInt)
  }
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}
