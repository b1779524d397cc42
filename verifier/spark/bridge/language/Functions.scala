package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.spark.sql.catalyst.FunctionIdentifier
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** A case's temporary SQL functions. Spark 3.5 lacks their classes, so those go by name. */
object Functions {
  private val defined = mutable.Map.empty[Compat.Session, List[String]].withDefaultValue(Nil)

  /** The name and the query of a statement that makes one. */
  object Definition {
    def unapply(parsed: LogicalPlan): Option[(String, String)] =
      if (parsed.nodeName != "CreateSQLFunctionCommand") None
      else {
        val fields = Fields.of(parsed).toMap
        (fields("isTemp"), fields("replace"), fields("name"), fields("queryText")) match {
          case (true, false, name: FunctionIdentifier, Some(query: String)) => Some((name.funcName, query))
          case _ => None
        }
      }
  }

  def remember(spark: Compat.Session, name: String): Unit = defined(spark) = name :: defined(spark)

  def clear(spark: Compat.Session): Unit =
    for (name <- defined.remove(spark).getOrElse(Nil)) spark.sessionState.catalog.dropTempFunction(name, true)

  /** The analyzer leaves a label around each body that it puts in. The optimizer's first step takes those off. */
  def unlabelled(spark: Compat.Session, analyzed: LogicalPlan): LogicalPlan =
    if (defined(spark).isEmpty) analyzed
    else analyzed.transformUpWithSubqueries {
      case label if label.nodeName == "SQLFunctionNode" => label.children.head
      case node => node.transformExpressionsUp { case label if label.nodeName == "SQLScalarFunction" => label.children.head }
    }
}
