package acme.right

import java.nio.ByteBuffer
import java.security.MessageDigest
import java.util.{HexFormat, SplittableRandom, TreeSet}

import org.apache.spark.SparkException
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult.{DataTypeMismatch, TypeCheckSuccess}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{DeclarativeAggregate, ImperativeAggregate, TypedImperativeAggregate}
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.trees.{BinaryLike, UnaryLike}
import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.array.ByteArrayMethods.MAX_ROUNDED_ARRAY_LENGTH
import org.apache.spark.unsafe.types.UTF8String

private object ConstantArgument {
  /** Once the types have passed, checks that an argument is a constant, not NULL, and one of the allowed values. */
  def check(types: TypeCheckResult, name: String, argument: Expression, allowed: String)(isAllowed: Any => Boolean): TypeCheckResult = {
    def shown = "\"" + argument.sql + "\""
    if (types.isFailure) types
    else if (!argument.foldable) {
      DataTypeMismatch("NON_FOLDABLE_INPUT", Map("inputName" -> s"`$name`", "inputType" -> argument.dataType.sql, "inputExpr" -> shown))
    } else if (Option(argument.eval()).exists(isAllowed)) TypeCheckSuccess
    else DataTypeMismatch("VALUE_OUT_OF_RANGE", Map("exprName" -> s"`$name`", "valueRange" -> allowed, "currentValue" -> shown))
  }
}

/** Takes only three constants as its second argument, and reuses one digest from row to row, as declared state. */
@ExpressionDescription(usage = """
    _FUNC_(bin, bits) - Returns the SHA-3 digest of `bin` in hexadecimal. `bits` must be a constant: 256, 384 or 512.
  """, examples = """
    Examples:
      > SELECT _FUNC_(X'', 256);
       a7ffc6f8bf1ed76651c14756a061d662f580ff4de43b49fa82d80a4b80f8434a
  """)
case class ShaThree(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  @transient private lazy val digest = MessageDigest.getInstance(s"SHA3-${right.eval()}")

  override def prettyName = "sha_three"
  override def inputTypes = Seq(BinaryType, IntegerType)
  override def checkInputDataTypes(): TypeCheckResult =
    ConstantArgument.check(super.checkInputDataTypes(), "bits", right, "{256, 384, 512}")(Set[Any](256, 384, 512))
  override def dataType: DataType = StringType
  override def nullIntolerant = true
  override def stateful = true
  override def eval(row: InternalRow): Any = left.eval(row) match {
    case null => null
    case bytes => UTF8String.fromString(HexFormat.of().formatHex(digest.digest(bytes.asInstanceOf[Array[Byte]])))
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Has no code of its own, only a replacement, and gives a value for NULL as documented. */
@ExpressionDescription(usage = "_FUNC_(collection) - Returns whether an array or a map is NULL or has no elements.", examples = """
    Examples:
      > SELECT _FUNC_(array(NULL));
       false
      > SELECT _FUNC_(map());
       true
      > SELECT _FUNC_(CAST(NULL AS ARRAY<INT>));
       true
  """)
case class NullOrEmpty(child: Expression) extends Expression with RuntimeReplaceable with UnaryLike[Expression] {
  // It is -1 for NULL.
  private def size = Size(child, legacySizeOfNull = true)

  override def prettyName = "null_or_empty"
  override def checkInputDataTypes(): TypeCheckResult = size.checkInputDataTypes()
  override lazy val replacement: Expression = LessThanOrEqual(size, Literal(0))
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Gives equal rows different answers, and declares itself nondeterministic and stateful. */
@ExpressionDescription(usage = """
    _FUNC_(x, seed) - Rounds `x` up with a chance equal to its fraction, and otherwise down. `seed` must be a constant and not NULL.
  """, examples = """
    Examples:
      > SELECT _FUNC_(3D, 7);
       3.0
      > SELECT _FUNC_(2.5D, 7) IN (2D, 3D);
       true
  """, note = """
    The function is non-deterministic.
  """)
case class RoundRandomly(left: Expression, right: Expression)
  extends Expression with Nondeterministic with ImplicitCastInputTypes with BinaryLike[Expression] with CodegenFallback {
  @transient private var random: SplittableRandom = _

  override def prettyName = "round_randomly"
  override def inputTypes = Seq(DoubleType, LongType)
  override def checkInputDataTypes(): TypeCheckResult =
    ConstantArgument.check(super.checkInputDataTypes(), "seed", right, "any BIGINT")(_ => true)
  override def dataType: DataType = DoubleType
  override def nullable = left.nullable
  override def stateful = true
  override protected def initializeInternal(partition: Int): Unit =
    random = new SplittableRandom(right.eval().asInstanceOf[Long] + partition)
  override protected def evalInternal(row: InternalRow): Any = left.eval(row) match {
    case null => null
    case value =>
      val x = value.asInstanceOf[Double]
      if (random.nextDouble() < x - Math.floor(x)) Math.ceil(x) else Math.floor(x)
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** Its second argument sets the size of the result, so a large one takes as much memory as it does in array_repeat. */
@ExpressionDescription(usage = """
    _FUNC_(array, size) - Cuts `array` to `size` elements, or pads it with NULLs. A negative `size` gives an empty array.
  """, examples = """
    Examples:
      > SELECT _FUNC_(array(1, 2), 3);
       [1,2,null]
      > SELECT _FUNC_(array('a', 'b'), 1);
       ["a"]
  """)
case class ArrayResize(left: Expression, right: Expression) extends BinaryExpression with ImplicitCastInputTypes with CodegenFallback {
  private def elementType = left.dataType.asInstanceOf[ArrayType].elementType

  override def prettyName = "array_resize"
  override def inputTypes = Seq(ArrayType, IntegerType)
  override def dataType: DataType = ArrayType(elementType, containsNull = true)
  override def nullIntolerant = true
  override lazy val throwable = true
  override protected def nullSafeEval(input: Any, wanted: Any): Any = {
    val array = input.asInstanceOf[ArrayData]
    val size = Math.max(wanted.asInstanceOf[Int], 0)
    if (size > MAX_ROUNDED_ARRAY_LENGTH) {
      val parameters = Map(
        "functionName" -> s"`$prettyName`", "parameter" -> "`size`",
        "numberOfElements" -> size.toString, "maxRoundedArrayLength" -> MAX_ROUNDED_ARRAY_LENGTH.toString)
      throw new SparkException("COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER", parameters, null)
    }
    val resized = new Array[Any](size)
    for (i <- 0 until Math.min(size, array.numElements()) if !array.isNullAt(i)) {
      resized(i) = InternalRow.copyValue(array.get(i, elementType))
    }
    new GenericArrayData(resized)
  }
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(l, r)
}

/** A window function: it is built as an aggregate, but needs an ordered window, has a fixed frame and cannot merge. */
@ExpressionDescription(usage = """
    _FUNC_(flag) - Returns how many rows back in the window's order `flag` was last true, or NULL if it has not been true yet.
  """, examples = """
    Examples:
      > SELECT n, _FUNC_(n = 2) OVER (ORDER BY n) FROM VALUES (1), (2), (3) AS tab(n);
       1	NULL
       2	0
       3	1
  """, group = "window_funcs")
case class RowsSince(child: Expression) extends AggregateWindowFunction with ImplicitCastInputTypes with UnaryLike[Expression] {
  private lazy val distance = AttributeReference("distance", LongType)()

  override def prettyName = "rows_since"
  override def inputTypes = Seq(BooleanType)
  override def dataType: DataType = LongType
  override lazy val aggBufferAttributes = Seq(distance)
  override lazy val initialValues: Seq[Expression] = Seq(Literal(null, LongType))
  override lazy val updateExpressions: Seq[Expression] = Seq(If(child, Literal(0L), Add(distance, Literal(1L))))
  override lazy val evaluateExpression: Expression = distance
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Neither ignores NULL rows nor ignores their order, and documents both. */
@ExpressionDescription(usage = "_FUNC_(expr) - Counts the NULLs after the last non-NULL value. NULLs are not ignored.", examples = """
    Examples:
      > SELECT _FUNC_(col) FROM VALUES (NULL), (1), (NULL), (NULL) AS tab(col);
       2
  """, note = """
    The function is non-deterministic: its result depends on the order of the rows, which a shuffle may change.
  """, group = "agg_funcs")
case class TrailingNulls(child: Expression) extends DeclarativeAggregate with UnaryLike[Expression] {
  private lazy val rows = AttributeReference("rows", LongType, nullable = false)()
  private lazy val run = AttributeReference("run", LongType, nullable = false)()

  override def prettyName = "trailing_nulls"
  override def dataType: DataType = LongType
  override def nullable = false
  override def defaultResult = Some(Literal(0L))
  override lazy val aggBufferAttributes = Seq(rows, run)
  override lazy val initialValues: Seq[Expression] = Seq(Literal(0L), Literal(0L))
  override lazy val updateExpressions: Seq[Expression] =
    Seq(Add(rows, Literal(1L)), If(IsNull(child), Add(run, Literal(1L)), Literal(0L)))
  override lazy val mergeExpressions: Seq[Expression] =
    Seq(Add(rows.left, rows.right), If(EqualTo(run.right, rows.right), Add(run.left, run.right), run.right))
  override lazy val evaluateExpression: Expression = run
  override protected def withNewChildInternal(c: Expression) = copy(c)
}

/** Adds logarithms and raises e to their mean, which magnifies the rounding that varies with row order and partitions. */
@ExpressionDescription(usage = """
    _FUNC_(x) - Returns the geometric mean of the values that are above zero, or NULL if none. NaN is above zero.
  """, examples = """
    Examples:
      > SELECT round(_FUNC_(col), 6) FROM VALUES (2D), (NULL), (-1D), (8D) AS tab(col);
       4.0
  """, group = "agg_funcs")
case class GeometricMean(child: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends ImperativeAggregate with ImplicitCastInputTypes with UnaryLike[Expression] {
  def this(child: Expression) = this(child, 0, 0)

  private def add(buffer: InternalRow, logs: Double, count: Long): Unit = {
    val at = mutableAggBufferOffset
    buffer.setDouble(at, buffer.getDouble(at) + logs)
    buffer.setLong(at + 1, buffer.getLong(at + 1) + count)
  }

  override def prettyName = "geometric_mean"
  override def inputTypes = Seq(DoubleType)
  override def dataType: DataType = DoubleType
  override def nullable = true
  override val aggBufferSchema = new StructType().add("logs", DoubleType, nullable = false).add("count", LongType, nullable = false)
  override val aggBufferAttributes = aggBufferSchema.map(f => AttributeReference(f.name, f.dataType, f.nullable)())
  override val inputAggBufferAttributes = aggBufferAttributes.map(_.newInstance())
  override def initialize(buffer: InternalRow): Unit = {
    buffer.setDouble(mutableAggBufferOffset, 0.0)
    buffer.setLong(mutableAggBufferOffset + 1, 0L)
  }
  override def update(buffer: InternalRow, row: InternalRow): Unit = child.eval(row) match {
    case x: Double if x > 0 || x.isNaN => add(buffer, StrictMath.log(x), 1L)
    case _ =>
  }
  override def merge(buffer: InternalRow, other: InternalRow): Unit =
    add(buffer, other.getDouble(inputAggBufferOffset), other.getLong(inputAggBufferOffset + 1))
  override def eval(buffer: InternalRow): Any = {
    val count = buffer.getLong(mutableAggBufferOffset + 1)
    if (count == 0) null else StrictMath.exp(buffer.getDouble(mutableAggBufferOffset) / count)
  }
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildInternal(c: Expression) = copy(child = c)
}

/** A sketch that forgets most of its input and only estimates, with a constant argument that sets the size of its buffer. */
@ExpressionDescription(usage = """
    _FUNC_(n, k) - Estimates the number of distinct non-NULL values from their `k` least hashes. `k` must be a constant from 2 to 65536.
  """, examples = """
    Examples:
      > SELECT _FUNC_(col, 16) FROM VALUES (1), (2), (NULL), (2), (5) AS tab(col);
       3
  """, group = "agg_funcs")
case class ApproxCardinality(left: Expression, right: Expression, mutableAggBufferOffset: Int, inputAggBufferOffset: Int)
  extends TypedImperativeAggregate[TreeSet[Long]] with ImplicitCastInputTypes with BinaryLike[Expression] {
  def this(left: Expression, right: Expression) = this(left, right, 0, 0)

  @transient private lazy val k = right.eval().asInstanceOf[Int]

  private def offer(least: TreeSet[Long], hash: Long): Unit = if (least.add(hash) && least.size > k) least.pollLast()

  override def prettyName = "approx_cardinality"
  override def inputTypes = Seq(LongType, IntegerType)
  override def checkInputDataTypes(): TypeCheckResult =
    ConstantArgument.check(super.checkInputDataTypes(), "k", right, "[2, 65536]")(k => (2 to 65536).contains(k.asInstanceOf[Int]))
  override def dataType: DataType = LongType
  override def nullable = false
  override def defaultResult = Some(Literal(0L))
  override def createAggregationBuffer() = new TreeSet[Long]()
  override def update(least: TreeSet[Long], row: InternalRow): TreeSet[Long] = {
    val n = left.eval(row)
    if (n != null) offer(least, XXH64.hashLong(n.asInstanceOf[Long], 42L) >>> 1)
    least
  }
  override def merge(least: TreeSet[Long], other: TreeSet[Long]): TreeSet[Long] = {
    other.forEach(offer(least, _))
    least
  }
  override def eval(least: TreeSet[Long]): Any =
    if (least.size < k) least.size.toLong else Math.max(k.toLong, Math.round((k - 1) * (Long.MaxValue.toDouble / least.last)))
  override def serialize(least: TreeSet[Long]): Array[Byte] = {
    val out = ByteBuffer.allocate(8 * least.size)
    least.forEach(out.putLong(_))
    out.array()
  }
  override def deserialize(bytes: Array[Byte]): TreeSet[Long] = {
    val in = ByteBuffer.wrap(bytes)
    val least = createAggregationBuffer()
    while (in.hasRemaining) least.add(in.getLong())
    least
  }
  override def withNewMutableAggBufferOffset(offset: Int) = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int) = copy(inputAggBufferOffset = offset)
  override protected def withNewChildrenInternal(l: Expression, r: Expression) = copy(left = l, right = r)
}
