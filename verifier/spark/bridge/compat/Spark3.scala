package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.SparkContext
import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.expressions.{Expression, NullIntolerant}
import org.apache.spark.sql.types.StringType

/** What differs between Spark 3.5 and Spark 4. It has no collations, variants or `With`. */
object Compat {
  type Session = SparkSession

  def newSession(context: SparkContext, extend: SparkSessionExtensions => Unit): Session =
    SparkSession.builder().sparkContext(context).withExtensions(extend).getOrCreate()

  def collation(t: StringType): String = ""

  def hasCollateClause(t: StringType): Boolean = false

  def loadCollations(): Unit = ()

  def declaresNullIntolerance(e: Expression): Boolean = e.isInstanceOf[NullIntolerant]

  def writeVariant(value: Any, exact: Boolean): Any = throw new UnsupportedOperationException("VARIANT")

  def readVariant(json: JsonNode): Any = throw new UnsupportedOperationException("VARIANT")

  val withAsLet: PartialFunction[Expression, Expression] = PartialFunction.empty
}
