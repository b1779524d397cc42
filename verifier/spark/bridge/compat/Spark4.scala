package org.apache.spark.sql.catalyst.verifier

import java.time.ZoneOffset
import java.util.{Base64, HexFormat}

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.SparkContext
import org.apache.spark.sql.{classic, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.expressions.{Cast, CommonExpressionRef, Expression, Literal, With}
import org.apache.spark.sql.catalyst.expressions.variant.{ParseJson, SchemaOfVariant, VariantExpressionEvalUtils}
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser
import org.apache.spark.sql.catalyst.util.CollationFactory
import org.apache.spark.sql.types.{BinaryType, StringType, VariantType}
import org.apache.spark.unsafe.types.{UTF8String, VariantVal}

/** What differs between Spark 4 and Spark 3.5. */
object Compat {
  type Session = classic.SparkSession

  def newSession(context: SparkContext, extend: SparkSessionExtensions => Unit): Session =
    classic.SparkSession.builder().sparkContext(context).withExtensions(extend).getOrCreate()

  def collation(t: StringType): String =
    if (t.collationId == 0) ""
    else if (t.collationId < 0) "INDETERMINATE"
    else CollationFactory.fetchCollation(t.collationId).collationName

  def hasCollateClause(t: StringType): Boolean = t.catalogString.contains("collate") || t == StringType && (t ne StringType)

  def loadCollations(): Unit = for (name <- Seq("UTF8_LCASE", "UNICODE_CI")) {
    CollationFactory.fetchCollation(name).comparator.compare(UTF8String.fromString("é"), UTF8String.fromString("E"))
  }

  def declaresNullIntolerance(e: Expression): Boolean = e.nullIntolerant

  /** As JSON text, where parsing that gives it back. A date or a DOUBLE in it also needs its schema. */
  def writeVariant(value: Any, exact: Boolean): Any = {
    val variant = value.asInstanceOf[VariantVal]
    def schema(v: VariantVal) = SchemaOfVariant(Literal(v, VariantType)).replacement.eval().toString
    def bytes(v: VariantVal) = Seq(v.getValue, v.getMetadata).map(HexFormat.of().formatHex(_)).mkString(" ")
    val json = variant.toJson(ZoneOffset.UTC)
    val same: VariantVal => String = if (exact) bytes else schema
    if (Errors.attempt(same(parseVariant(json))).contains(same(variant))) json
    else Map("json" -> json, "schema" -> schema(variant), "bytes" -> (if (exact) bytes(variant) else ""))
  }

  def readVariant(json: JsonNode): Any = if (json.isTextual) parseVariant(json.asText) else {
    val dataType = CatalystSqlParser.parseDataType(json.get("schema").asText.replace("OBJECT<", "STRUCT<"))
    val text = json.get("json").asText
    val typed = if (dataType == BinaryType) Base64.getDecoder.decode(Json.read(text).asText)
      else Cast(Literal(parseVariant(text), VariantType), dataType, Some("UTC")).eval()
    VariantExpressionEvalUtils.castToVariant(typed, dataType)
  }

  private def parseVariant(json: String): VariantVal = ParseJson(Literal(json)).replacement.eval().asInstanceOf[VariantVal]

  val withAsLet: PartialFunction[Expression, Expression] = {
    case With(body, definitions) => definitions.foldRight(body)((d, rest) => Let(d.id.id, d.child, rest))
    case ref: CommonExpressionRef => LetRef(ref.id.id, ref.dataType, ref.nullable)
  }
}
