package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.SparkContext
import org.apache.spark.sql.{classic, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.expressions.{CommonExpressionRef, Expression, With}
import org.apache.spark.sql.catalyst.expressions.variant.ParseJson
import org.apache.spark.sql.catalyst.util.CollationFactory
import org.apache.spark.sql.types.StringType

/** What differs between Spark 4 and Spark 3.5. */
object Compat {
  type Session = classic.SparkSession

  def newSession(context: SparkContext, extend: SparkSessionExtensions => Unit): Session =
    classic.SparkSession.builder().sparkContext(context).withExtensions(extend).getOrCreate()

  def collation(t: StringType): String =
    if (t.collationId == 0) ""
    else if (t.collationId < 0) "INDETERMINATE"
    else CollationFactory.fetchCollation(t.collationId).collationName

  def declaresNullIntolerance(e: Expression): Boolean = e.nullIntolerant

  def parseVariant(json: Expression): Expression = ParseJson(json).replacement

  val withAsLet: PartialFunction[Expression, Expression] = {
    case With(body, definitions) => definitions.foldRight(body)((d, rest) => Let(d.id.id, d.child, rest))
    case ref: CommonExpressionRef => LetRef(ref.id.id, ref.dataType, ref.nullable)
  }
}
