package org.apache.spark.sql.catalyst.verifier

import java.lang.reflect.Modifier

import com.fasterxml.jackson.databind.JsonNode
import org.apache.xbean.asm9.Opcodes

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule

/** Looks into classes that users bring. */
object Classes {
  private def load(name: String): Option[Class[_]] =
    Errors.attempt(Class.forName(name, false, getClass.getClassLoader): Class[_]).toOption

  /** For each name: `rule`, `extension`, `expression`, `other` or `missing`. */
  def kinds(request: JsonNode): Seq[String] = Json.strings(request.get("names")).map { name =>
    val found = Seq(name + "$", name).flatMap(load)
    def applies(c: Class[_], to: Class[_]) =
      Errors.attempt(c.getMethods.exists(m => m.getName == "apply" && m.getParameterTypes.toSeq == Seq(to))).contains(true)
    found.filterNot(c => Modifier.isAbstract(c.getModifiers)).collectFirst {
      case c if classOf[Rule[_]].isAssignableFrom(c) && applies(c, classOf[LogicalPlan]) => "rule"
      case c if classOf[Function1[_, _]].isAssignableFrom(c) && applies(c, classOf[SparkSessionExtensions]) => "extension"
      case c if classOf[Expression].isAssignableFrom(c) => "expression"
    }.getOrElse(if (found.isEmpty) "missing" else "other")
  }

  /** What a rule's code mentions, and so is likely to be looking for. */
  def mentions(request: JsonNode): Map[String, Any] = {
    val rule = request.get("name").asText
    val (own, code) = (Bytecode.classesOf(rule), Bytecode.codeOf(rule))
    val matched = code.filter(_.getOpcode != Opcodes.NEW).flatMap(Bytecode.named).distinct.diff(own.map(_.name))
    val constants = code.flatMap(Bytecode.constant).filter {
      case text: String => text.length <= 12
      case number: Number => java.lang.Double.isFinite(number.doubleValue)
      case _ => false
    }
    Map("classes" -> matched.map(_.split('/').last.stripSuffix("$")).distinct, "constants" -> constants.distinct,
      "settings" -> code.flatMap(Bytecode.settings).distinct, "digest" -> Bytecode.digest(own))
  }

  /** The source file and line of each branch, for each rule. */
  def branches(request: JsonNode): Seq[Seq[Seq[Any]]] =
    Branches.of(Json.strings(request.get("names"))).map(_.map(branch => Seq(branch.file, branch.line)))
}
