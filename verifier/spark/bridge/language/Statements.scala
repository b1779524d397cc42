package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, UnresolvedWith}
import org.apache.spark.sql.types.{DataType, Metadata, StructType}

/** A statement as Spark parses it, with every field of its plan. Nothing is analyzed, and nothing is run. */
object Statements {
  private val Names = "Unresolved(Identifier|Table|TableOrView|View|Relation|Namespace|InsertTarget)"

  def parse(request: JsonNode): Map[String, Any] = {
    val parser = Sessions.enter(request).spark.sessionState.sqlParser
    val sql = request.get("sql").asText
    // First, since it refuses trees that are too deep for the rest.
    val spans = Outline.of(sql)
    val plan = parser.parsePlan(sql) match {
      case query if Guard.isQuery(query) => Map("node" -> "Query")
      case cte: UnresolvedWith => node(cte.child)
      case command => node(command)
    }
    Map("spans" -> spans, "plan" -> plan)
  }

  private def node(product: Product): Map[String, Any] =
    Fields.of(product).map { case (name, value) => name -> field(value) }.toMap + ("node" -> product.productPrefix)

  private def field(value: Any): Any = value match {
    case null | None => null
    case Some(inner) => field(inner)
    case _: String | _: Boolean | _: Int | _: Long => value
    // What a command acts on is named by a leaf. Python takes a query from the text.
    case plan: LogicalPlan =>
      plan.collectLeaves().headOption.filter(_.nodeName.matches(Names)).fold[Any](Map("node" -> plan.nodeName))(node)
    case dataType: DataType => Map("node" -> "DataType", "type" -> Values.declaredType(dataType), "fields" -> (dataType match {
      case struct: StructType => struct.fields.toSeq.map(node)
      case _ => Nil
    }))
    case metadata: Metadata => Json.read(metadata.json)
    case map: scala.collection.Map[_, _] => map.toSeq.map(field)
    case map: java.util.Map[_, _] => map.entrySet.toArray.toSeq.map(_.toString)
    case items: Iterable[_] => items.toSeq.map(field)
    // In a PARTITION clause, a column with no value is not one whose value is NULL.
    case (key, option: Option[_]) => Seq(field(key), option.toList.map(field))
    case (first, second) => Seq(field(first), field(second))
    case product: Product => node(product)
    case other => other.toString
  }
}
