package acme.faulty

import java.nio.ByteBuffer
import java.util.PriorityQueue
import java.util.regex.Pattern

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{DeclarativeAggregate, ImperativeAggregate, TypedImperativeAggregate}
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.trees.{BinaryLike, UnaryLike}
import org.apache.spark.sql.catalyst.util.{ArrayData, CollationFactory, GenericArrayData, MathUtils}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.internal.types.{AbstractArrayType, StringTypeWithCollation}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Fault (state): it notes the pattern before compiling it, so a bad pattern that comes twice is matched as the last good one. */
@ExpressionDescription(usage = "_FUNC_(str, regexp) - Returns the length of the first match of `regexp` in `str`, or -1.", examples = """
    Examples:
      > SELECT _FUNC_('spark 430', '[0-9]+');
       3
  """)
case class RegexpMatchLength(left: Expression, right: Expression)
  extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  @transient private var lastRegexp: UTF8String = _
  @transient private var pattern: Pattern = _

  override def prettyName = "regexp_match_length"
  override def inputTypes = Seq(StringType, StringType)
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override def stateful = true
  override protected def nullSafeEval(str: Any, regexp: Any): Any = {
    if (pattern == null || regexp != lastRegexp) {
      lastRegexp = regexp.asInstanceOf[UTF8String].clone()
      pattern = RegExpUtils.getPatternAndLastRegex(lastRegexp, prettyName, CollationFactory.UTF8_BINARY_COLLATION_ID)._1
    }
    val text = str.toString
    val matcher = pattern.matcher(text)
    if (matcher.find()) text.codePointCount(matcher.start, matcher.end) else -1
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Fault (parquet): it reads NULL elements unchecked, which are zero in a row but hold any value in a column vector. */
@ExpressionDescription(usage = "_FUNC_(array) - Returns the sum of the non-NULL integers in `array`, or 0 if it has none.", examples = """
    Examples:
      > SELECT _FUNC_(array(1, NULL, 3));
       4
  """)
case class ArrayTotal(child: Expression) extends UnaryExpression with ImplicitCastInputTypes {
  override def prettyName = "array_total"
  override def inputTypes = Seq(ArrayType(IntegerType))
  override def dataType: DataType = LongType
  override def nullIntolerant = true
  override protected def nullSafeEval(input: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    (0 until array.numElements()).foldLeft(0L)((total, i) => total + array.getInt(i))
  }
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode) = nullSafeCodeGen(ctx, ev, array => {
    val i = ctx.freshName("i")
    s"""
       |${ev.value} = 0L;
       |for (int $i = 0; $i < $array.numElements(); $i++) {
       |  ${ev.value} += $array.getInt($i);
       |}
     """.stripMargin
  })
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (arguments): when only the first array is constant it swaps the two, which changes the count if either has duplicates. */
@ExpressionDescription(usage = "_FUNC_(values, allowed) - Counts the non-NULL elements of `values` that `allowed` holds.", examples = """
    Examples:
      > SELECT _FUNC_(array(1, 2, 5), array(2, 1, 7));
       2
  """)
case class ArrayCountIn(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  @transient private lazy val leftSet = elements(left.eval()).toSet
  @transient private lazy val rightSet = elements(right.eval()).toSet

  private def elements(input: Any): Seq[Int] = {
    val array = input.asInstanceOf[ArrayData]
    (0 until array.numElements()).filterNot(array.isNullAt).map(array.getInt)
  }

  override def prettyName = "array_count_in"
  override def inputTypes = Seq.fill(2)(ArrayType(IntegerType))
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override protected def nullSafeEval(values: Any, allowed: Any): Any = {
    if (right.foldable) elements(values).count(rightSet)
    else if (left.foldable) elements(allowed).count(leftSet)
    else elements(values).count(elements(allowed).toSet)
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Fault (evaluations): when the text is too long, the interpreter evaluates the first argument again to cut it. */
@ExpressionDescription(usage = "_FUNC_(str, n) - Returns `str`, or its first `n` characters and '...' if it is longer.", examples = """
    Examples:
      > SELECT _FUNC_('Spark SQL', 5);
       Spark...
  """)
case class Ellipsize(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes {
  private def head(row: InternalRow, n: Int): Option[UTF8String] = Option(left.eval(row).asInstanceOf[UTF8String]).map(_.substring(0, n))

  override def prettyName = "ellipsize"
  override def inputTypes = Seq(StringType, IntegerType)
  override def dataType: DataType = left.dataType
  override def nullIntolerant = true
  override def eval(row: InternalRow): Any = {
    val text = left.eval(row).asInstanceOf[UTF8String]
    if (text == null) return null
    val limit = right.eval(row)
    if (limit == null) return null
    val n = Math.max(limit.asInstanceOf[Int], 0)
    if (text.numChars <= n) text else head(row, n).map(UTF8String.concat(_, UTF8String.fromString("..."))).orNull
  }
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode) = nullSafeCodeGen(ctx, ev, (text, limit) => {
    val n = ctx.freshName("n")
    s"""
       |int $n = java.lang.Math.max($limit, 0);
       |${ev.value} = $text.numChars() <= $n ? $text : UTF8String.concat($text.substring(0, $n), UTF8String.fromString("..."));
     """.stripMargin
  })
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Fault (equality): its canonical form drops failOnError, so a call that raises on overflow equals one that gives NULL. */
@ExpressionDescription(usage = """
    _FUNC_(n) - Returns the bytes in `n` mebibytes. On overflow it raises an error in ANSI mode and returns NULL otherwise.
  """, examples = """
    Examples:
      > SELECT _FUNC_(2);
       2097152
  """)
case class MebibytesToBytes(child: Expression, failOnError: Boolean)
  extends UnaryExpression with ImplicitCastInputTypes with CodegenFallback {
  def this(child: Expression) = this(child, SQLConf.get.ansiEnabled)

  override def prettyName = "mebibytes_to_bytes"
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = LongType
  override def nullable = true
  override def nullIntolerant = true
  override lazy val canonicalized: Expression = MebibytesToBytes(child.canonicalized, failOnError = false)
  override protected def nullSafeEval(n: Any): Any = {
    try MathUtils.multiplyExact(n.asInstanceOf[Long], 1L << 20)
    catch { case _: ArithmeticException if !failOnError => null }
  }
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Fault (errors): Math.abs leaves the least integer negative, so that count raises a bare NegativeArraySizeException. */
@ExpressionDescription(usage = "_FUNC_(array, n) - Returns the first `n` elements, or the last `-n` if `n` is negative.", examples = """
    Examples:
      > SELECT _FUNC_(array(1, 2, 3), -2);
       [2,3]
  """)
case class ArrayTake(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "array_take"
  override def inputTypes = Seq(ArrayType, IntegerType)
  override def dataType: DataType = left.dataType
  override def nullIntolerant = true
  override protected def nullSafeEval(input: Any, count: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    val elementType = dataType.asInstanceOf[ArrayType].elementType
    val n = count.asInstanceOf[Int]
    val taken = new Array[Any](Math.min(Math.abs(n), array.numElements()))
    val start = if (n < 0) array.numElements() - taken.length else 0
    for (i <- taken.indices if !array.isNullAt(start + i)) taken(i) = InternalRow.copyValue(array.get(start + i, elementType))
    new GenericArrayData(taken)
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Fault (collation): its shortcut for binary collations also takes UTF8_BINARY_RTRIM, where trailing spaces must not count. */
@ExpressionDescription(usage = "_FUNC_(array) - Returns the start and the length of each run of equal strings in `array`.", examples = """
    Examples:
      > SELECT _FUNC_(array('a', 'a', 'b'));
       0	2
       2	1
  """, group = "generator_funcs")
case class ExplodeRuns(child: Expression) extends UnaryExpression with Generator with ExpectsInputTypes with CodegenFallback {
  @transient private lazy val collation =
    CollationFactory.fetchCollation(child.dataType.asInstanceOf[ArrayType].elementType.asInstanceOf[StringType].collationId)

  private def same(array: ArrayData, i: Int, j: Int): Boolean = {
    if (array.isNullAt(i) || array.isNullAt(j)) array.isNullAt(i) && array.isNullAt(j)
    else if (collation.isUtf8BinaryType) array.getUTF8String(i).binaryEquals(array.getUTF8String(j))
    else collation.equalsFunction.apply(array.getUTF8String(i), array.getUTF8String(j))
  }

  override def prettyName = "explode_runs"
  override def inputTypes = Seq(AbstractArrayType(StringTypeWithCollation(supportsTrimCollation = true)))
  override def elementSchema = new StructType().add("start", IntegerType, nullable = false).add("length", IntegerType, nullable = false)
  override def eval(row: InternalRow): IterableOnce[InternalRow] = child.eval(row) match {
    case null => Nil
    case array: ArrayData =>
      val starts = (0 until array.numElements()).filter(i => i == 0 || !same(array, i - 1, i))
      starts.zip(starts.drop(1) :+ array.numElements()).map { case (start, end) => InternalRow(start, end - start) }
  }
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (type): containsNull follows the lambda alone, though NULL elements pass by it into the result. */
@ExpressionDescription(usage = "_FUNC_(array, func) - Applies `func` to each non-NULL element, and leaves NULLs in place.", examples = """
    Examples:
      > SELECT _FUNC_(array(1, 2, 3), x -> x + 1);
       [2,3,4]
  """, group = "lambda_funcs")
case class TransformPresent(argument: Expression, function: Expression) extends ArrayBasedSimpleHigherOrderFunction with CodegenFallback {
  @transient private lazy val element = function.asInstanceOf[LambdaFunction].arguments.head.asInstanceOf[NamedLambdaVariable]

  override def prettyName = "transform_present"
  override def dataType: DataType = ArrayType(function.dataType, function.nullable)
  override def bindInternal(bind: (Expression, Seq[(DataType, Boolean)]) => LambdaFunction): TransformPresent =
    copy(function = bind(function, Seq(argument.dataType.asInstanceOf[ArrayType].elementType -> false)))
  override def nullSafeEval(row: InternalRow, input: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    val result = new Array[Any](array.numElements())
    for (i <- result.indices if !array.isNullAt(i)) {
      element.value.set(array.get(i, element.dataType))
      result(i) = InternalRow.copyValue(functionForEval.eval(row))
    }
    new GenericArrayData(result)
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Fault (merge): a partition with no value wipes out the sign merged so far. */
@ExpressionDescription(usage = "_FUNC_(n) - Returns the sign of the product of the non-NULL values, or NULL if none.", examples = """
    Examples:
      > SELECT _FUNC_(col) FROM VALUES (4), (-2), (3) AS tab(col);
       -1
  """, group = "agg_funcs")
case class ProductSign(child: Expression) extends DeclarativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  private lazy val sign = AttributeReference("sign", IntegerType)()

  override def prettyName = "product_sign"
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = IntegerType
  override def nullable = true
  override lazy val aggBufferAttributes = Seq(sign)
  override lazy val initialValues: Seq[Expression] = Seq(Literal(null, IntegerType))
  override lazy val updateExpressions: Seq[Expression] = {
    val next = Cast(Signum(Cast(child, DoubleType)), IntegerType)
    Seq(Coalesce(Seq(Multiply(Coalesce(Seq(sign, Literal(1))), next), sign)))
  }
  override lazy val mergeExpressions: Seq[Expression] = Seq(Coalesce(Seq(Multiply(sign.left, sign.right), sign.right)))
  override lazy val evaluateExpression: Expression = sign
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Fault (null-inputs): it tests only the first argument for NULL, and a NULL second argument is unboxed to zero. */
@ExpressionDescription(usage = """
    _FUNC_(x, y) - Returns the largest absolute difference of `x` and `y`. Rows where either is NULL are ignored.
  """, examples = """
    Examples:
      > SELECT _FUNC_(x, y) FROM VALUES (1, 3), (10, 4), (NULL, 50) AS tab(x, y);
       6
  """, group = "agg_funcs")
case class MaxAbsError(left: Expression, right: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends ImperativeAggregate with ImplicitCastInputTypes with BinaryLike[Expression] {
  def this(left: Expression, right: Expression) = this(left, right, 0, 0)

  private def raise(buffer: InternalRow, error: Long): Unit =
    buffer.setLong(mutableAggBufferOffset, Math.max(buffer.getLong(mutableAggBufferOffset), error))

  override def prettyName = "max_abs_error"
  override def inputTypes = Seq(IntegerType, IntegerType)
  override def dataType: DataType = LongType
  override def nullable = true
  override val aggBufferSchema = new StructType().add("largest", LongType, nullable = false)
  override val aggBufferAttributes = aggBufferSchema.map(f => AttributeReference(f.name, f.dataType, f.nullable)())
  override val inputAggBufferAttributes = aggBufferAttributes.map(_.newInstance())
  override def initialize(buffer: InternalRow): Unit = buffer.setLong(mutableAggBufferOffset, -1L)
  override def update(buffer: InternalRow, row: InternalRow): Unit = {
    val x = left.eval(row)
    if (x != null) raise(buffer, Math.abs(x.asInstanceOf[Int].toLong - right.eval(row).asInstanceOf[Int]))
  }
  override def merge(buffer: InternalRow, other: InternalRow): Unit = raise(buffer, other.getLong(inputAggBufferOffset))
  override def eval(buffer: InternalRow): Any = {
    val largest = buffer.getLong(mutableAggBufferOffset)
    if (largest < 0) null else largest
  }
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(left = l, right = r)
}

/** Fault (buffer): an empty prefix and no value yet are both written as no bytes, and both read back as no value. */
@ExpressionDescription(usage = "_FUNC_(bin) - Returns how many leading bytes all non-NULL values share, or NULL if none.", examples = """
    Examples:
      > SELECT _FUNC_(col) FROM VALUES (X'0A0B0C'), (X'0A0BFF') AS tab(col);
       2
  """, group = "agg_funcs")
case class SharedPrefixLength(child: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends TypedImperativeAggregate[Option[Array[Byte]]] with ImplicitCastInputTypes with UnaryLike[Expression] {
  def this(child: Expression) = this(child, 0, 0)

  override def prettyName = "shared_prefix_length"
  override def inputTypes = Seq(BinaryType)
  override def dataType: DataType = IntegerType
  override def nullable = true
  override def createAggregationBuffer(): Option[Array[Byte]] = None
  override def update(prefix: Option[Array[Byte]], row: InternalRow): Option[Array[Byte]] =
    merge(prefix, Option(child.eval(row).asInstanceOf[Array[Byte]]))
  override def merge(prefix: Option[Array[Byte]], other: Option[Array[Byte]]): Option[Array[Byte]] = (prefix, other) match {
    case (Some(a), Some(b)) => Some(a.take(a.iterator.zip(b).takeWhile { case (x, y) => x == y }.size))
    case _ => prefix.orElse(other.map(_.clone()))
  }
  override def eval(prefix: Option[Array[Byte]]): Any = prefix.map(bytes => Int.box(bytes.length)).orNull
  override def serialize(prefix: Option[Array[Byte]]): Array[Byte] = prefix.getOrElse(Array.emptyByteArray)
  override def deserialize(bytes: Array[Byte]): Option[Array[Byte]] = Option.when(bytes.nonEmpty)(bytes)
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Fault (window): eval drains the heap, so a growing frame loses the rows that came before. */
@ExpressionDescription(usage = "_FUNC_(n) - Returns the three largest non-NULL values, largest first.", examples = """
    Examples:
      > SELECT _FUNC_(col) FROM VALUES (4), (9), (1), (7) AS tab(col);
       [9,7,4]
  """, group = "agg_funcs")
case class TopThree(child: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends TypedImperativeAggregate[PriorityQueue[Long]] with ImplicitCastInputTypes with UnaryLike[Expression] {
  def this(child: Expression) = this(child, 0, 0)

  private def offer(heap: PriorityQueue[Long], value: Long): Unit = {
    heap.add(value)
    if (heap.size > 3) heap.poll()
  }

  override def prettyName = "top_three"
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = ArrayType(LongType, containsNull = false)
  override def nullable = false
  override def defaultResult = Some(Literal(new GenericArrayData(Array.empty[Any]), dataType))
  override def createAggregationBuffer() = new PriorityQueue[Long]()
  override def update(heap: PriorityQueue[Long], row: InternalRow): PriorityQueue[Long] = {
    val value = child.eval(row)
    if (value != null) offer(heap, value.asInstanceOf[Long])
    heap
  }
  override def merge(heap: PriorityQueue[Long], other: PriorityQueue[Long]): PriorityQueue[Long] = {
    other.forEach(offer(heap, _))
    heap
  }
  override def eval(heap: PriorityQueue[Long]): Any = {
    val ascending = mutable.ArrayBuffer.empty[Any]
    while (!heap.isEmpty) ascending += heap.poll()
    new GenericArrayData(ascending.reverse.toArray)
  }
  override def serialize(heap: PriorityQueue[Long]): Array[Byte] = {
    val out = ByteBuffer.allocate(8 * heap.size)
    heap.forEach(out.putLong(_))
    out.array()
  }
  override def deserialize(bytes: Array[Byte]): PriorityQueue[Long] = {
    val in = ByteBuffer.wrap(bytes)
    val heap = createAggregationBuffer()
    while (in.hasRemaining) heap.add(in.getLong())
    heap
  }
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}
