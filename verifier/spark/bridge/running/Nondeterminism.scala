package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, AggregateFunction}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode}
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.CurrentOrigin
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.DataType

/** Counts the evaluations of a nondeterministic call. It is put in after the optimizer, which so never sees it. */
case class Counted(place: String, child: Expression) extends UnaryExpression {
  override def dataType: DataType = child.dataType
  override def eval(row: InternalRow): Any = { Nondeterminism.note(place); child.eval(row) }
  override def nullable: Boolean = child.nullable
  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode = {
    val inner = child.genCode(ctx)
    val note = s"${Nondeterminism.getClass.getName.stripSuffix("$")}.note(${ctx.addReferenceObj("place", place)});"
    inner.copy(code = code"$note\n${inner.code}")
  }
  override protected def withNewChildInternal(newChild: Expression): Expression = copy(child = newChild)
}

/** Nondeterministic expressions: their place in the source, their seeds and their counts. */
object Nondeterminism {
  private val counts = mutable.Map.empty[String, Int]

  /** Opens the key under which the rows that reach a call's Project are counted. */
  val RowsReaching = "rows "

  def note(place: String): Unit = synchronized(counts(place) = counts.getOrElse(place, 0) + 1)

  def take(): Map[String, Int] = synchronized(try counts.toMap finally counts.clear())

  /** Nondeterministic in itself, not merely through an argument. */
  def isCall(e: Expression): Boolean = !e.deterministic && (e match {
    case _: Nondeterministic => true
    case _: PlanExpression[_] | _: AggregateExpression | _: AggregateFunction => false
    case udf: ScalaUDF => !udf.udfDeterministic
    case _ => e.children.forall(_.deterministic)
  })

  /** Where the call is written. A call that Spark made up, as for `uniform`, goes by its seed. */
  def place(e: Expression): String = {
    val name = e.prettyName
    val written = for {
      sql <- e.origin.sqlText
      // Two texts have no places in common.
      if SQLConf.get.getConfString("spark.verifier.matchCallsBySeed", "false") == "false"
      start <- e.origin.startIndex
      // The parser counts code points.
      if start <= sql.codePointCount(0, sql.length)
      if sql.regionMatches(true, sql.offsetByCodePoints(0, start), name, 0, name.length)
    } yield s"$name@${e.origin.objectName.fold("")(_ + ":")}$start"
    written.getOrElse(seed(e).fold(name)(s => s"$name($s)"))
  }

  private def seed(e: Expression): Option[Long] = e match {
    case seeded: ExpressionWithRandomSeed if seeded.seedExpression.foldable =>
      Option(seeded.seedExpression.eval()).collect { case n: Number => n.longValue }
    case _ => None
  }

  private val PinnedSeeds = 0x5eed5eed00000000L

  private def isUnseeded(e: Expression): Boolean = seed(e).exists(s => s >> 32 == PinnedSeeds >> 32)

  private def seeds(plan: LogicalPlan): Set[Long] =
    plan.collectWithSubqueries { case node => node.expressions.flatMap(_.flatMap(seed)) }.flatten.toSet

  /**
   * Gives unseeded calls the same seeds in every analysis of a query. The analyzer makes up a 64-bit seed for each,
   * which only a second analysis tells from one that was written.
   */
  def pinSeeds(plan: LogicalPlan, again: => LogicalPlan): LogicalPlan = {
    val long = seeds(plan).filterNot(_.isValidInt)
    val madeUp = if (long.isEmpty) long else long -- seeds(again)
    if ((long -- madeUp).exists(_ >> 32 == PinnedSeeds >> 32)) throw new Refused("this seed is reserved. Choose another")
    val pinned = mutable.Map.empty[Long, Long]
    plan.transformUpWithSubqueries { case node =>
      node.transformExpressionsUp { case e: ExpressionWithRandomSeed if seed(e).exists(madeUp) =>
        val fixed = pinned.getOrElseUpdate(seed(e).get, PinnedSeeds + pinned.size)
        // `withNewSeed` loses the time zone of `uniform`, so a seed that is a child is replaced as one.
        if (e.children.exists(_ eq e.seedExpression)) e.mapChildren(c => if (c eq e.seedExpression) Literal(fixed) else c)
        else CurrentOrigin.withOrigin(e.origin)(e.withNewSeed(fixed))
      }
    }
  }

  /** Whether a plain run of the query gives this call the same values each time. */
  def isRepeatable(e: Expression): Boolean = e match {
    case _: ExpressionWithRandomSeed => !isUnseeded(e)
    case _ => e.isInstanceOf[MonotonicallyIncreasingID] || e.isInstanceOf[SparkPartitionID]
  }

  object Count extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan =
      if (plan.deterministic) plan
      else plan.transformUpWithSubqueries {
        case project: Project => project.mapExpressions(column => countingRows(counted(column)))
        case node => node.mapExpressions(counted)
      }

    /** A call in a branch is skipped on some rows, which have still reached it. */
    private def countingRows(column: Expression): Expression = column match {
      case Alias(Counted(place, _), _) if place.startsWith(RowsReaching) => column
      case _ => column.mapChildren { child =>
        child.collect { case Counted(place, _) => place }.distinct.foldLeft(child)((e, place) => Counted(RowsReaching + place, e))
      }
    }

    private def counted(e: Expression): Expression = e match {
      case _ if e.deterministic => e
      case _: Counted => e
      case _: Unevaluable | _: Generator | _: NamedExpression => e.mapChildren(counted)
      case _ if isCall(e) => Counted(place(e), e.mapChildren(counted))
      case _ => e.mapChildren(counted)
    }
  }
}
