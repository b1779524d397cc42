package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, UnaryNode, View}

/** The rows that a script wrote to a table. All their columns are computed, and no rule reaches through. */
case class Stored(name: String, child: LogicalPlan) extends UnaryNode {
  override def output: Seq[Attribute] = child.output
  override lazy val references: AttributeSet = child.outputSet
  override protected def withNewChildInternal(newChild: LogicalPlan): LogicalPlan = copy(child = newChild)
}

/** A case's temporary views. */
object Views {
  def define(open: Sessions.Open, views: JsonNode): Unit = define(open, Json.items(views))

  /** Each statement runs under its own settings, if it has any. A view keeps those under which it was made. */
  def define(open: Sessions.Open, statements: Seq[JsonNode]): Unit = {
    val outer = open.settings
    try for (statement <- statements) {
      Sessions.configure(open, if (statement.get("settings").isNull) outer else Json.pairs(statement.get("settings")))
      Guard.define(open.spark, statement.get("sql").asText)
    } finally Sessions.configure(open, outer)
  }

  def markStored(plan: LogicalPlan, views: JsonNode): LogicalPlan = {
    val stored = Json.items(views).filter(_.get("stored").asBoolean).map(_.get("name").asText)
    if (stored.isEmpty) plan else plan.transformUpWithSubqueries {
      case view: View if stored.exists(_.equalsIgnoreCase(view.desc.identifier.table)) => Stored(view.desc.identifier.table, view)
    }
  }
}
