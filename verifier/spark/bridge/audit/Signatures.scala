package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.FunctionIdentifier
import org.apache.spark.sql.catalyst.analysis.{ResolveTimeZone, UnresolvedAttribute, UnresolvedFunction}
import org.apache.spark.sql.catalyst.expressions.{AttributeReference, Expression}
import org.apache.spark.sql.types.StructType

/** Spares the analyzer most of the types that a function does not take, by asking the function's builder. */
object Signatures {
  /** For each table, whether its columns may suit the call as they are. All may, if the builder alone does not make it. */
  def mayAccept(request: JsonNode): Seq[Boolean] = {
    val state = Sessions.enter(request).spark.sessionState
    val parsed = state.sqlParser.parseExpression(request.get("sql").asText)
    def resolves(tables: JsonNode): Boolean = Errors.attempt(built(parsed, Slots.schemas(tables).head._2).resolved).contains(true)
    def built(e: Expression, columns: StructType): Expression = ResolveTimeZone.resolveTimeZones(e.transformUp {
      case name: UnresolvedAttribute => AttributeReference(name.name, columns(name.name).dataType)()
      case call: UnresolvedFunction => state.catalog.lookupFunction(FunctionIdentifier(call.nameParts.last), call.arguments)
    })
    // The analyzer turns an operator into another expression for some types.
    val isBuilt = parsed.isInstanceOf[UnresolvedFunction] && resolves(request.get("tables"))
    Json.items(request.get("others")).map(tables => !isBuilt || resolves(tables))
  }
}
