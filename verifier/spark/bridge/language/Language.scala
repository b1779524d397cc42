package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.internal.config.ConfigEntry
import org.apache.spark.sql.catalyst.analysis.{UnresolvedAlias, UnresolvedRelation}
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser
import org.apache.spark.sql.catalyst.plans.logical.{Filter, OneRowRelation, Project}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType

/** Spark's own reading of the pieces that users give: schemas, expressions, settings and data. */
object Language {
  private def describe(schema: StructType): Seq[Seq[Any]] = schema.map { field =>
    Seq(field.name, Values.declaredType(field.dataType), field.nullable)
  }

  def columns(request: JsonNode): Seq[Seq[Any]] = {
    Sessions.enter(request)
    describe(CatalystSqlParser.parseTableSchema(request.get("ddl").asText))
  }

  /** Analyzes an expression with no query around it, so that an error's position is within the user's own text. */
  def checkExpression(request: JsonNode): Boolean = {
    val open = Sessions.enter(request)
    Slots.define(open, request)
    val parsed = open.spark.sessionState.sqlParser.parseExpression(request.get("sql").asText)
    val table = if (request.get("table").isNull) OneRowRelation() else UnresolvedRelation(Seq(request.get("table").asText))
    val plan = if (request.get("predicate").asBoolean) Filter(parsed, table) else Project(Seq(UnresolvedAlias(parsed)), table)
    Guard.analyze(open.spark, plan).resolved
  }

  /** Entering the session has already refused any bad value. */
  def checkSettings(request: JsonNode): Boolean = {
    val open = Sessions.enter(request)
    open.settings.foreach { case (key, value) => open.spark.conf.set(key, Guard.Fixed.getOrElse(key, value)) }
    true
  }

  def defaults: Map[String, Option[String]] = {
    val untouched = new SQLConf
    // Older releases keep it private.
    val entries = SQLConf.getClass.getDeclaredMethods.find(_.getName.endsWith("getConfigEntries")).get
    entries.setAccessible(true)
    entries.invoke(SQLConf).asInstanceOf[java.util.Collection[_]].toArray.toSeq.map { case entry: ConfigEntry[_] =>
      val value = Errors.attempt(untouched.getConfString(entry.key)).toOption
      entry.key -> value.filter(_ != ConfigEntry.UNDEFINED && !SQLConf.isStaticConfigKey(entry.key))
    }.toMap
  }

  def readParquet(request: JsonNode): Map[String, Any] = {
    val frame = Sessions.enter(request).spark.read.parquet(request.get("path").asText).limit(request.get("limit").asInt)
    val rows = frame.queryExecution.executedPlan.executeCollect().toSeq
    Map("columns" -> describe(frame.schema), "rows" -> rows.map(Values.writeRow(_, frame.schema.map(_.dataType))))
  }
}
