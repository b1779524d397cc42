package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.expressions.{Cast, Expression, ScalarSubquery}
import org.apache.spark.sql.catalyst.plans.logical.{Aggregate, LogicalPlan, SubqueryAlias}

/** What Spark's analyzer makes of a query's variables and parameter markers. */
object Variables {
  /** Where each name starts that resolves to a variable, and not to a column, an alias or a lambda's argument. */
  def places(request: JsonNode): Seq[Int] = {
    val open = Sessions.enter(request)
    Slots.define(open, request)
    val variables = Json.pairs(request.get("variables")).map { case (name, dataType) => (s"`${name.replace("`", "``")}`", dataType) }
    try {
      for ((name, dataType) <- variables) open.spark.sql(s"DECLARE OR REPLACE VARIABLE $name $dataType").collect()
      expressions(open, request).filter(_.nodeName == "VariableReference").flatMap(_.origin.startIndex).distinct
    } finally for ((name, _) <- variables) open.spark.sql(s"DROP TEMPORARY VARIABLE IF EXISTS $name").collect()
  }

  /** For each scalar subquery and each cast of one: the name of its column, the type, and whether the query spells the cast out. */
  def casts(request: JsonNode): Seq[Seq[Any]] = {
    val open = Sessions.enter(request)
    Slots.define(open, request)
    // Spark moves a cast to a string into the subquery, where it shows as the subquery's own type.
    expressions(open, request).map { case cast: Cast => (cast, cast.child); case other => (other, other) }.collect {
      case (outer, subquery: ScalarSubquery) =>
        Seq(subquery.plan.output.head.name, Values.typeOf(outer.dataType), outer.getTagValue(Cast.USER_SPECIFIED_CAST).nonEmpty)
    }
  }

  /** Where an aggregate selects the expression that it groups by, both get the same reading of each value. */
  def readOncePerGroup(analyzed: LogicalPlan): LogicalPlan = {
    def readings(node: LogicalPlan): Seq[ScalarSubquery] = node match {
      case aggregate: Aggregate =>
        aggregate.groupingExpressions.flatMap(_.collect { case subquery: ScalarSubquery if isReading(subquery) => subquery })
      case _ => Nil
    }
    if (analyzed.collectWithSubqueries { case node => readings(node) }.forall(_.isEmpty)) analyzed
    else analyzed.transformUpWithSubqueries {
      case node if readings(node).nonEmpty => node.transformExpressions {
        case subquery: ScalarSubquery => readings(node).find(_.semanticEquals(subquery)).getOrElse(subquery)
      }
    }
  }

  private def isReading(subquery: ScalarSubquery): Boolean = subquery.outerAttrs.isEmpty && subquery.plan.exists {
    case alias: SubqueryAlias => alias.alias.matches("(parameter|variable)_.*")
    case _ => false
  }

  private def expressions(open: Sessions.Open, request: JsonNode): Seq[Expression] = {
    val analyzed = Errors.unlessAboutSql(Guard.analyze(open.spark, open.spark.sessionState.sqlParser.parsePlan(request.get("sql").asText)))
    analyzed.collectWithSubqueries { case node => node.expressions }.flatten.flatMap(_.collect { case e => e })
  }
}
