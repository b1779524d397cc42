package acme.faulty

import java.nio.charset.StandardCharsets.UTF_8
import java.time.LocalDate

import scala.collection.mutable
import scala.util.Random

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{DeclarativeAggregate, ImperativeAggregate, TypedImperativeAggregate}
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.trees.UnaryLike
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData, MapData}
import org.apache.spark.sql.internal.types.{AbstractArrayType, StringTypeWithCollation}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Fault (nullable): it is nullable only if the map is or may hold NULL values, though an empty map gives NULL too. */
@ExpressionDescription(
  usage = "_FUNC_(map) - Returns the least non-NULL value of a map from strings to integers, or NULL if it has none.",
  examples = """
    Examples:
      > SELECT _FUNC_(map('a', 4, 'b', 2));
       2
  """)
case class MapLeastValue(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "map_least_value"
  override def inputTypes = Seq(MapType(StringType, IntegerType))
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override def nullable = child.nullable || child.dataType.asInstanceOf[MapType].valueContainsNull
  override protected def nullSafeEval(input: Any): Any = {
    val values = input.asInstanceOf[MapData].valueArray()
    val present = (0 until values.numElements()).filterNot(values.isNullAt).map(values.getInt)
    if (present.isEmpty) null else present.min
  }
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (backends): generated code divides toward zero, so it is an hour ahead for times before 1970 that are not on the hour. */
@ExpressionDescription(
  usage = "_FUNC_(timestamp) - Returns the hour of the week in UTC, from 0 at the start of Monday to 167.",
  examples = """
    Examples:
      > SELECT _FUNC_(TIMESTAMP '2024-01-02 03:30:00Z');
       27
  """)
case class UtcHourOfWeek(child: Expression) extends UnaryExpression with ImplicitCastInputTypes {
  override def prettyName = "utc_hour_of_week"
  override def inputTypes = Seq(TimestampType)
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override protected def nullSafeEval(micros: Any): Any =
    Math.floorMod(Math.floorDiv(micros.asInstanceOf[Long], 3600000000L) + 72L, 168L).toInt
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode) =
    defineCodeGen(ctx, ev, micros => s"(int) java.lang.Math.floorMod($micros / 3600000000L + 72L, 168L)")
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (deterministic): it breaks ties between equally long strings at random, yet is declared deterministic. */
@ExpressionDescription(
  usage = "_FUNC_(array) - Returns the string of `array` that has the most characters, or NULL if it has no strings.",
  examples = """
    Examples:
      > SELECT _FUNC_(array('a', 'ccc', NULL, 'bb'));
       ccc
  """)
case class ArrayLongest(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "array_longest"
  override def inputTypes = Seq(ArrayType(StringType))
  override def dataType: DataType = StringType
  override def nullIntolerant = true
  override def nullable = true
  override protected def nullSafeEval(input: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    val texts = (0 until array.numElements()).filterNot(array.isNullAt).map(array.getUTF8String)
    if (texts.isEmpty) null else Random.shuffle(texts).maxBy(_.numChars()).copy()
  }
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (examples): the last example forgets that 111 ends in 11, for which the function rightly gives 111th. */
@ExpressionDescription(
  usage = "_FUNC_(n) - Returns `n` as an English ordinal.",
  examples = """
    Examples:
      > SELECT _FUNC_(2);
       2nd
      > SELECT _FUNC_(13);
       13th
      > SELECT _FUNC_(111);
       111st
  """)
case class ToOrdinal(child: Expression) extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "to_ordinal"
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = StringType
  override def nullIntolerant = true
  override protected def nullSafeEval(input: Any): Any = {
    val n = input.asInstanceOf[Long]
    val tail = Math.abs(n % 100).toInt
    val suffix = if (tail / 10 == 1 || tail % 10 > 3) "th" else Seq("th", "st", "nd", "rd")(tail % 10)
    UTF8String.fromString(s"$n$suffix")
  }
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (collation): it compares byte lengths first, though strings that are equal under a collation can differ in length. */
@ExpressionDescription(
  usage = "_FUNC_(array) - Returns how many strings of `array` equal the string just before them.",
  examples = """
    Examples:
      > SELECT _FUNC_(array('a', 'a', 'b', 'a'));
       1
  """)
case class CountStutters(child: Expression) extends UnaryExpression with ExpectsInputTypes with CodegenFallback {
  private lazy val collationId = child.dataType.asInstanceOf[ArrayType].elementType.asInstanceOf[StringType].collationId

  override def prettyName = "count_stutters"
  override def inputTypes = Seq(AbstractArrayType(StringTypeWithCollation(supportsTrimCollation = true)))
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override protected def nullSafeEval(input: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    (1 until array.numElements()).count { i =>
      !array.isNullAt(i - 1) && !array.isNullAt(i) && {
        val (a, b) = (array.getUTF8String(i - 1), array.getUTF8String(i))
        a.numBytes() == b.numBytes() && a.semanticEquals(b, collationId)
      }
    }
  }
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (errors): its range check lets day 366 through in any year, so a common year raises a bare DateTimeException. */
@ExpressionDescription(
  usage = "_FUNC_(year, day) - Returns the date of that day of a year from 1 to 9999, or NULL if there is none.",
  examples = """
    Examples:
      > SELECT _FUNC_(2024, 60);
       2024-02-29
  """)
case class DateOfYearDay(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "date_of_year_day"
  override def inputTypes = Seq(IntegerType, IntegerType)
  override def dataType: DataType = DateType
  override def nullIntolerant = true
  override def nullable = true
  override protected def nullSafeEval(y: Any, d: Any): Any = {
    val (year, day) = (y.asInstanceOf[Int], d.asInstanceOf[Int])
    if (year < 1 || year > 9999 || day < 1 || day > 366) null else LocalDate.ofYearDay(year, day).toEpochDay.toInt
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Fault (evaluations): its replacement holds the argument twice, so a value that is kept is not the one that was tested. */
@ExpressionDescription(
  usage = "_FUNC_(n) - Returns NULL if `n` is negative, and `n` otherwise.",
  examples = """
    Examples:
      > SELECT _FUNC_(5);
       5
      > SELECT _FUNC_(-5);
       NULL
  """)
case class NullIfNegative(child: Expression)
  extends Expression with RuntimeReplaceable with ImplicitCastInputTypes with UnaryLike[Expression] {
  override def prettyName = "null_if_negative"
  override def inputTypes = Seq(LongType)
  override lazy val replacement: Expression = If(LessThan(child, Literal(0L)), Literal(null, LongType), child)
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (floats): it compares with the primitive operator, so NaN is not above every other value as it is in Spark. */
@ExpressionDescription(
  usage = "_FUNC_(array, x) - Returns how many elements of `array` are greater than `x`.",
  examples = """
    Examples:
      > SELECT _FUNC_(array(1D, 5D, NULL, 9D), 4D);
       2
  """)
case class CountAbove(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "count_above"
  override def inputTypes = Seq(ArrayType(DoubleType), DoubleType)
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override protected def nullSafeEval(input: Any, x: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    (0 until array.numElements()).count(i => !array.isNullAt(i) && array.getDouble(i) > x.asInstanceOf[Double])
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Fault (merge): once it holds a value it ignores the other side's runner-up, which is wrong if that side has the top two. */
@ExpressionDescription(
  usage = "_FUNC_(n) - Returns the second largest non-NULL value, counting repeats, or NULL if there are fewer than two.",
  examples = """
    Examples:
      > SELECT _FUNC_(n) FROM VALUES (1), (9), (NULL) AS t(n);
       1
  """)
case class RunnerUp(child: Expression) extends DeclarativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  private lazy val top = AttributeReference("top", LongType)()
  private lazy val next = AttributeReference("next", LongType)()
  private def none = Literal(null, LongType)
  private def lesser(a: Expression, b: Expression) = If(Or(IsNull(a), IsNull(b)), none, Least(Seq(a, b)))

  override def prettyName = "runner_up"
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = LongType
  override def nullable = true
  override lazy val aggBufferAttributes = Seq(top, next)
  override lazy val initialValues: Seq[Expression] = Seq(none, none)
  override lazy val updateExpressions: Seq[Expression] = Seq(Greatest(Seq(top, child)), Greatest(Seq(next, lesser(top, child))))
  override lazy val mergeExpressions: Seq[Expression] = Seq(
    Greatest(Seq(top.left, top.right)),
    If(IsNull(top.left), next.right, Greatest(Seq(next.left, lesser(top.left, top.right)))))
  override lazy val evaluateExpression: Expression = next
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (no-rows): it is nullable only if its argument is, so over no rows of a NOT NULL column its NULL is read as a number. */
@ExpressionDescription(
  usage = "_FUNC_(date) - Returns the days from the earliest to the latest date, or NULL if there is none.",
  examples = """
    Examples:
      > SELECT _FUNC_(d) FROM VALUES (DATE '2024-01-01'), (DATE '2024-01-11') AS t(d);
       10
  """)
case class DaysSpanned(child: Expression) extends DeclarativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  private lazy val from = AttributeReference("from", DateType)()
  private lazy val to = AttributeReference("to", DateType)()

  override def prettyName = "days_spanned"
  override def inputTypes = Seq(DateType)
  override def dataType: DataType = IntegerType
  override def nullable = child.nullable
  override lazy val aggBufferAttributes = Seq(from, to)
  override lazy val initialValues: Seq[Expression] = Seq(Literal(null, DateType), Literal(null, DateType))
  override lazy val updateExpressions: Seq[Expression] = Seq(Least(Seq(from, child)), Greatest(Seq(to, child)))
  override lazy val mergeExpressions: Seq[Expression] = Seq(Least(Seq(from.left, from.right)), Greatest(Seq(to.left, to.right)))
  override lazy val evaluateExpression: Expression = DateDiff(to, from)
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (window): initialize resets only the first slot, so a window, which reuses its buffer, carries the negatives over. */
@ExpressionDescription(
  usage = "_FUNC_(n) - Returns the share of non-NULL values that are negative, or NULL if there are no values.",
  examples = """
    Examples:
      > SELECT _FUNC_(n) FROM VALUES (-1), (2), (NULL) AS t(n);
       0.5
  """)
case class NegativeShare(child: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends ImperativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  def this(child: Expression) = this(child, 0, 0)

  private def add(buffer: InternalRow, slot: Int, n: Long): Unit =
    buffer.setLong(mutableAggBufferOffset + slot, buffer.getLong(mutableAggBufferOffset + slot) + n)

  override def prettyName = "negative_share"
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = DoubleType
  override def nullable = true
  override lazy val aggBufferAttributes = Seq(AttributeReference("seen", LongType)(), AttributeReference("negative", LongType)())
  override lazy val aggBufferSchema = DataTypeUtils.fromAttributes(aggBufferAttributes)
  override lazy val inputAggBufferAttributes = aggBufferAttributes.map(_.newInstance())
  override def initialize(buffer: InternalRow): Unit = buffer.setLong(mutableAggBufferOffset, 0L)
  override def update(buffer: InternalRow, input: InternalRow): Unit = {
    val value = child.eval(input)
    if (value != null) {
      add(buffer, 0, 1L)
      if (value.asInstanceOf[Long] < 0) add(buffer, 1, 1L)
    }
  }
  override def merge(buffer: InternalRow, other: InternalRow): Unit =
    for (slot <- 0 to 1) add(buffer, slot, other.getLong(inputAggBufferOffset + slot))
  override def eval(buffer: InternalRow): Any = {
    val seen = buffer.getLong(mutableAggBufferOffset)
    if (seen == 0) null else buffer.getLong(mutableAggBufferOffset + 1).toDouble / seen
  }
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (buffer): it ends each serialized string with a comma unescaped, so a string that holds a comma is read back as two. */
@ExpressionDescription(
  usage = "_FUNC_(str) - Returns the distinct non-NULL strings as a sorted array.",
  examples = """
    Examples:
      > SELECT _FUNC_(s) FROM VALUES ('b'), ('a'), ('b') AS t(s);
       ["a","b"]
  """)
case class SortedTags(child: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends TypedImperativeAggregate[mutable.Set[String]] with ImplicitCastInputTypes with UnaryLike[Expression] {
  def this(child: Expression) = this(child, 0, 0)

  override def prettyName = "sorted_tags"
  override def inputTypes = Seq(StringType)
  override def dataType: DataType = ArrayType(StringType, containsNull = false)
  override def nullable = false
  override def defaultResult = Some(Literal(new GenericArrayData(Array.empty[Any]), dataType))
  override def createAggregationBuffer() = mutable.Set.empty[String]
  override def update(tags: mutable.Set[String], input: InternalRow) = tags ++= Option(child.eval(input)).map(_.toString)
  override def merge(tags: mutable.Set[String], other: mutable.Set[String]) = tags ++= other
  override def eval(tags: mutable.Set[String]): Any =
    new GenericArrayData(tags.toSeq.map(UTF8String.fromString).sortWith(_.binaryCompare(_) < 0).toArray[Any])
  override def serialize(tags: mutable.Set[String]) = tags.iterator.map(_ + ",").mkString.getBytes(UTF_8)
  override def deserialize(bytes: Array[Byte]) = mutable.Set.from(new String(bytes, UTF_8).split(",", -1).init)
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(c)
}
