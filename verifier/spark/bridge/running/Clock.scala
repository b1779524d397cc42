package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.sql.types._

/**
 * A constant to Spark, as the time of a query is. The prover must not take it for one. `source` tells clocks apart:
 * it is the zone of a local time, or "now" for that word, which Spark reads anew at each place.
 */
case class Clock(time: Any, dataType: DataType, source: String, override val foldable: Boolean = true)
  extends LeafExpression with CodegenFallback {
  override def nullable: Boolean = false
  override def eval(row: InternalRow): Any = time
}

object Clocks {
  private val Noon2020 = 1577880000000000L
  private val DaysFromToday = Map("yesterday" -> -1, "today" -> 0, "now" -> 0, "tomorrow" -> 1)

  /** Stops the clock, so that all runs of a query see one time. */
  def pin(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries { case node => node.transformExpressionsUp(pinned) }

  private def zoneOf(e: Expression): String = e match {
    case local: TimeZoneAwareExpression => local.timeZoneId.getOrElse("")
    case _ => ""
  }

  private def today(reader: Expression): Expression = Clock((Noon2020 / 86400000000L).toInt, DateType, zoneOf(reader))

  private def pinned: PartialFunction[Expression, Expression] = {
    case e @ (_: CurrentTimestampLike | _: LocalTimestamp) => Clock(Noon2020, e.dataType, zoneOf(e))
    case e: CurrentDate => today(e)
    case e if e.nodeName == "CurrentTime" => Clock(0L, e.dataType, zoneOf(e))
    case cast: Cast if specialWord(cast).nonEmpty => special(specialWord(cast).get, cast)
    case cast: Cast if timeOfDay(cast).nonEmpty =>
      cast.copy(child = Concat(Seq(Cast(today(cast), StringType, cast.timeZoneId), Literal(" " + timeOfDay(cast).get))))
    // As `to_date('today')` is. The cast is no child of it.
    case e: RuntimeReplaceable if isTime(e.dataType) && replaced(e).exists(readsClock) => replaced(e).transformUp(pinned)
  }

  private def isTime(t: DataType): Boolean = t == DateType || t == TimestampType || t == TimestampNTZType

  private def replaced(e: Expression): Expression = e.transformDown { case r: RuntimeReplaceable => replaced(r.replacement) }

  private def constantText(e: Expression): Option[String] = e match {
    case cast: Cast if isTime(cast.dataType) && cast.child.dataType == StringType && replaced(cast.child).foldable =>
      Errors.attempt(replaced(cast.child).eval().toString).toOption
    case _ => None
  }

  /** The optimizer reads a constant such as 'today' before it is cast. The cast by itself would fail on it. */
  private def specialWord(e: Expression): Option[String] = constantText(e)
    .filter(DateTimeUtils.convertSpecialDate(_, java.time.ZoneOffset.UTC).nonEmpty)
    .map(_.trim.takeWhile(_.isLetter).toLowerCase(java.util.Locale.ROOT))

  /** A time with no date is one of today. */
  private def timeOfDay(e: Expression): Option[String] =
    constantText(e).map(_.trim).filter(text => e.dataType == TimestampType && text.matches("(?s)(T\\d|\\d\\d?:).*")).map(_.stripPrefix("T"))

  private def readsClock(e: Expression): Boolean = specialWord(e).nonEmpty || timeOfDay(e).nonEmpty

  private def special(word: String, cast: Cast): Expression = word match {
    case "epoch" => Literal.default(cast.dataType)
    case "now" if cast.dataType != DateType => Clock(Noon2020, cast.dataType, "now")
    case _ =>
      val day = DateAdd(today(cast), Literal(DaysFromToday(word)))
      if (cast.dataType == DateType) day else cast.copy(child = day)
  }
}
