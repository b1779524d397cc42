package acme.right

import java.nio.ByteBuffer
import java.util.{Arrays, TreeSet}

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{DeclarativeAggregate, ImperativeAggregate, TypedImperativeAggregate}
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.trees.UnaryLike
import org.apache.spark.sql.catalyst.util.{ArrayData, CollationFactory, MathUtils, TypeUtils}
import org.apache.spark.sql.internal.types.StringTypeWithCollation
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Keeps a scratch array from row to row, but clears it before use and declares itself stateful. */
@ExpressionDescription(usage = "_FUNC_(a, b) - Returns the length of the longest common subsequence of two binaries.", examples = """
    Examples:
      > SELECT _FUNC_(X'01020304', X'020904');
       2
  """)
case class CommonSubsequenceLength(left: Expression, right: Expression)
  extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  @transient private var lengths: Array[Int] = _

  override def prettyName = "common_subsequence_length"
  override def inputTypes = Seq(BinaryType, BinaryType)
  override def dataType: DataType = IntegerType
  override def nullIntolerant = true
  override def stateful = true
  override protected def nullSafeEval(first: Any, second: Any): Any = {
    val b = second.asInstanceOf[Array[Byte]]
    if (lengths == null || lengths.length <= b.length) lengths = new Array[Int](b.length + 1)
    Arrays.fill(lengths, 0, b.length + 1, 0)
    for (byte <- first.asInstanceOf[Array[Byte]]) {
      var diagonal = 0
      for (j <- 1 to b.length) {
        val above = lengths(j)
        lengths(j) = if (byte == b(j - 1)) diagonal + 1 else Math.max(above, lengths(j - 1))
        diagonal = above
      }
    }
    lengths(b.length)
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Compares collated strings, floats and nested values, all by Spark's ordering, and may give NULL for a NOT NULL array. */
@ExpressionDescription(usage = "_FUNC_(array) - Returns whether no element exceeds the next, or NULL if one is NULL.", examples = """
    Examples:
      > SELECT _FUNC_(array(1, 2, 2));
       true
      > SELECT _FUNC_(array('a' COLLATE UTF8_LCASE, 'B' COLLATE UTF8_LCASE));
       true
      > SELECT _FUNC_(array(1, NULL));
       NULL
  """)
case class ArrayIsSorted(child: Expression) extends UnaryExpression with ExpectsInputTypes with CodegenFallback {
  private def arrayType = child.dataType.asInstanceOf[ArrayType]
  @transient private lazy val ordering = TypeUtils.getInterpretedOrdering(arrayType.elementType)

  override def prettyName = "array_is_sorted"
  override def inputTypes = Seq(ArrayType)
  override def checkInputDataTypes(): TypeCheckResult = {
    val result = super.checkInputDataTypes()
    if (result.isFailure) result else TypeUtils.checkForOrderingExpr(arrayType.elementType, prettyName)
  }
  override def dataType: DataType = BooleanType
  override def nullable = child.nullable || arrayType.containsNull
  override def nullIntolerant = true
  override protected def nullSafeEval(input: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    val elementType = arrayType.elementType
    if ((0 until array.numElements()).exists(array.isNullAt)) null
    else (1 until array.numElements()).forall(i => ordering.lteq(array.get(i - 1, elementType), array.get(i, elementType)))
  }
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** For a constant power of two, generated code shifts and does not divide, which is the same for negative numbers too. */
@ExpressionDescription(usage = "_FUNC_(n, width) - Returns `n / width` rounded down, or NULL unless `width` is positive.", examples = """
    Examples:
      > SELECT _FUNC_(-9, 4);
       -3
      > SELECT _FUNC_(9, 0);
       NULL
  """)
case class FloorBucket(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes {
  override def prettyName = "floor_bucket"
  override def inputTypes = Seq(LongType, LongType)
  override def dataType: DataType = LongType
  override def nullable = true
  override def nullIntolerant = true
  override protected def nullSafeEval(n: Any, width: Any): Any =
    if (width.asInstanceOf[Long] <= 0) null else Math.floorDiv(n.asInstanceOf[Long], width.asInstanceOf[Long])
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode) = right match {
    case Literal(width: Long, _) if width > 0 && java.lang.Long.bitCount(width) == 1 =>
      defineCodeGen(ctx, ev, (n, _) => s"($n) >> ${java.lang.Long.numberOfTrailingZeros(width)}")
    case _ =>
      nullSafeCodeGen(ctx, ev, (n, width) =>
        s"if ($width <= 0L) { ${ev.isNull} = true; } else { ${ev.value} = java.lang.Math.floorDiv($n, $width); }")
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Raises on many large arguments whatever the ANSI mode, but always with the class ARITHMETIC_OVERFLOW. */
@ExpressionDescription(usage = "_FUNC_(a, b) - Returns the least common multiple, and raises an error on overflow.", examples = """
    Examples:
      > SELECT _FUNC_(4, -6);
       12
  """)
case class LeastCommonMultiple(left: Expression, right: Expression)
  extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  override def prettyName = "least_common_multiple"
  override def inputTypes = Seq(LongType, LongType)
  override def dataType: DataType = LongType
  override def nullIntolerant = true
  override lazy val throwable = true
  override protected def nullSafeEval(first: Any, second: Any): Any = {
    val a = BigInt(first.asInstanceOf[Long]).abs
    val b = BigInt(second.asInstanceOf[Long]).abs
    if (a == 0 || b == 0) 0L
    else MathUtils.withOverflow {
      val multiple = a / a.gcd(b) * b
      if (multiple.isValidLong) multiple.toLong else throw new ArithmeticException("long overflow")
    }
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Float arithmetic that may give NaN or -0.0; generated code names the first argument's value twice but evaluates it once. */
@ExpressionDescription(usage = "_FUNC_(a, b, t) - Returns `a + (b - a) * t`.", examples = """
    Examples:
      > SELECT _FUNC_(10D, 20D, 0.25D);
       12.5
  """)
case class Interpolate(first: Expression, second: Expression, third: Expression) extends TernaryExpression with ImplicitCastInputTypes {
  override def prettyName = "interpolate"
  override def inputTypes = Seq.fill(3)(DoubleType)
  override def dataType: DataType = DoubleType
  override def nullIntolerant = true
  override protected def nullSafeEval(a: Any, b: Any, t: Any): Any =
    a.asInstanceOf[Double] + (b.asInstanceOf[Double] - a.asInstanceOf[Double]) * t.asInstanceOf[Double]
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode) = nullSafeCodeGen(ctx, ev, (a, b, t) => {
    val Seq(from, to, share) = Seq("from", "to", "share").map(ctx.freshName)
    s"""
       |double $from = $a, $to = $b, $share = $t;
       |${ev.value} = $from + ($to - $from) * $share;
     """.stripMargin
  })
  override protected def withNewChildrenInternal(a: Expression, b: Expression, t: Expression) = copy(a, b, t)
}

/** Adds doubles, so the last digits vary with the order of the rows and the split into partitions, as those of sum do. */
@ExpressionDescription(usage = "_FUNC_(x) - Returns the root of the sum of squares of the non-NULL values, or NULL if none.", examples = """
    Examples:
      > SELECT _FUNC_(col) FROM VALUES (3D), (NULL), (-4D) AS tab(col);
       5.0
  """, group = "agg_funcs")
case class EuclideanNorm(child: Expression) extends DeclarativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  private lazy val squares = AttributeReference("squares", DoubleType)()

  private def plus(total: Expression, more: Expression) = Coalesce(Seq(Add(Coalesce(Seq(total, Literal(0.0))), more), total))

  override def prettyName = "euclidean_norm"
  override def inputTypes = Seq(DoubleType)
  override def dataType: DataType = DoubleType
  override def nullable = true
  override lazy val aggBufferAttributes = Seq(squares)
  override lazy val initialValues: Seq[Expression] = Seq(Literal(null, DoubleType))
  override lazy val updateExpressions: Seq[Expression] = Seq(plus(squares, Pow(child, Literal(2.0))))
  override lazy val mergeExpressions: Seq[Expression] = Seq(plus(squares.left, squares.right))
  override lazy val evaluateExpression: Expression = Sqrt(squares)
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Depends on the order of the rows and says so; partitions merged in order give what one pass gives. */
@ExpressionDescription(usage = "_FUNC_(n) - Counts the non-NULL values that exceed the non-NULL value before them.", examples = """
    Examples:
      > SELECT _FUNC_(col) FROM VALUES (1), (3), (NULL), (2), (5) AS tab(col);
       2
  """, note = """
    The function is non-deterministic: its result depends on the order of the rows, which a shuffle may change.
  """, group = "agg_funcs")
case class CountRises(child: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends ImperativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  def this(child: Expression) = this(child, 0, 0)

  // Appends a stretch of values. The buffer's rises are -1 until it has seen one.
  private def append(buffer: InternalRow, rises: Long, first: Long, last: Long): Unit = {
    val at = mutableAggBufferOffset
    if (buffer.getLong(at) < 0) {
      buffer.setLong(at, rises)
      buffer.setLong(at + 1, first)
    } else {
      buffer.setLong(at, buffer.getLong(at) + rises + (if (first > buffer.getLong(at + 2)) 1 else 0))
    }
    buffer.setLong(at + 2, last)
  }

  override def prettyName = "count_rises"
  override def inputTypes = Seq(LongType)
  override def dataType: DataType = LongType
  override def nullable = false
  override def defaultResult = Some(Literal(0L))
  override val aggBufferSchema = StructType(Seq("rises", "first", "last").map(StructField(_, LongType, nullable = false)))
  override val aggBufferAttributes = aggBufferSchema.map(f => AttributeReference(f.name, f.dataType, f.nullable)())
  override val inputAggBufferAttributes = aggBufferAttributes.map(_.newInstance())
  override def initialize(buffer: InternalRow): Unit = for (i <- 0 until 3) buffer.setLong(mutableAggBufferOffset + i, -1L)
  override def update(buffer: InternalRow, row: InternalRow): Unit = {
    val value = child.eval(row)
    if (value != null) append(buffer, 0L, value.asInstanceOf[Long], value.asInstanceOf[Long])
  }
  override def merge(buffer: InternalRow, other: InternalRow): Unit = {
    val at = inputAggBufferOffset
    if (other.getLong(at) >= 0) append(buffer, other.getLong(at), other.getLong(at + 1), other.getLong(at + 2))
  }
  override def eval(buffer: InternalRow): Any = Math.max(buffer.getLong(mutableAggBufferOffset), 0L)
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** Keeps whichever of two equal collated strings comes first, so its buffer's bytes vary with row order while its answer does not. */
@ExpressionDescription(usage = "_FUNC_(str) - Counts the non-NULL strings that differ under their collation.", examples = """
    Examples:
      > SELECT _FUNC_(col COLLATE UTF8_LCASE) FROM VALUES ('a'), ('A'), (NULL), ('b') AS tab(col);
       2
  """, group = "agg_funcs")
case class VocabularySize(child: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends TypedImperativeAggregate[TreeSet[UTF8String]] with ImplicitCastInputTypes with UnaryLike[Expression] {
  def this(child: Expression) = this(child, 0, 0)

  override def prettyName = "vocabulary_size"
  override def inputTypes = Seq(StringTypeWithCollation(supportsTrimCollation = true))
  override def dataType: DataType = IntegerType
  override def nullable = false
  override def defaultResult = Some(Literal(0))
  override def createAggregationBuffer() =
    new TreeSet[UTF8String](CollationFactory.fetchCollation(child.dataType.asInstanceOf[StringType].collationId).comparator)
  override def update(words: TreeSet[UTF8String], row: InternalRow): TreeSet[UTF8String] = {
    val word = child.eval(row).asInstanceOf[UTF8String]
    if (word != null) words.add(word.copy())
    words
  }
  override def merge(words: TreeSet[UTF8String], other: TreeSet[UTF8String]): TreeSet[UTF8String] = {
    words.addAll(other)
    words
  }
  override def eval(words: TreeSet[UTF8String]): Any = words.size
  override def serialize(words: TreeSet[UTF8String]): Array[Byte] = {
    val out = ByteBuffer.allocate(words.asScala.iterator.map(4 + _.numBytes).sum)
    words.forEach(word => out.putInt(word.numBytes).put(word.getBytes))
    out.array()
  }
  override def deserialize(bytes: Array[Byte]): TreeSet[UTF8String] = {
    val in = ByteBuffer.wrap(bytes)
    val words = createAggregationBuffer()
    while (in.hasRemaining) {
      val word = new Array[Byte](in.getInt())
      in.get(word)
      words.add(UTF8String.fromBytes(word))
    }
    words
  }
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}
