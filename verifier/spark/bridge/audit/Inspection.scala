package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.Generate
import org.apache.spark.sql.catalyst.util.quoteIdentifier
import org.apache.spark.sql.types.DataType

/** Questions about the expression as an object: its fields, its copies, its equality and its text. */
object Inspection {
  def inspect(request: JsonNode): Map[String, Any] = {
    val call = AuditedCall.of(request)
    Evaluation.under(call) {
      val (function, inputs) = (call.function, Evaluation.inputs(request))
      val variants = withOtherFields(function)
      val others = Json.items(request.get("others")).zipWithIndex.flatMap { case (other, i) =>
        Errors.attempt(AuditedCall.of(other)).toOption.map(found => Map("other" -> i) -> found.function)
      }
      Sessions.enter(request)
      val compared = if (Set("scalar", "aggregate")(call.kind)) others ++ variants.map { case (f, e) => Map("field" -> f) -> e } else Nil
      val equal = for ((name, e) <- compared if Errors.attempt(e.semanticEquals(function)).contains(true);
                       twin <- Errors.attempt(call.calling(e)).toOption) yield
        name + ("run" -> new Evaluation(twin, request.get("way"), new Coverage(request.get("coverage"))).on(inputs))
      Map("compared" -> compared.size, "equal" -> equal,
        "copy" -> (function +: variants.map(_._2)).flatMap(faultOfCopy(_)).headOption, "copies" -> (1 + variants.size),
        "state" -> (if (call.kind == "scalar") MutableState.undeclared(call, inputs.flatten.flatten) else Nil),
        "sql" -> printed(call), "name" -> function.prettyName, "printer" -> printer(function).getSimpleName)
    }
  }

  /** A query prints an aggregate through another method. */
  private def sqlOf(e: Expression): String = e match {
    case function: aggregate.AggregateFunction => function.sql(isDistinct = false)
    case _ => e.sql
  }

  private def printer(e: Expression): Class[_] =
    (if (e.isInstanceOf[aggregate.AggregateFunction]) e.getClass.getMethod("sql", classOf[Boolean]) else e.getClass.getMethod("sql")).getDeclaringClass

  /** Spark prints no lambda in a way that parses, which is no fault of the function that takes it. */
  private def printed(call: AuditedCall): Option[String] =
    if (call.analyzed.exists { case node: Generate => node.outer; case _ => false }) None
    else Some(Errors.attempt(call.function.collect { case lambda: LambdaFunction => lambda }.foldLeft(sqlOf(call.function)) { (text, lambda) =>
      val body = lambda.function.transform { case variable: NamedLambdaVariable => AttributeReference(variable.name, variable.dataType)() }
      val names = lambda.arguments.map(variable => quoteIdentifier(variable.name))
      text.replace(lambda.sql, s"${if (names.size == 1) names.head else names.mkString("(", ", ", ")")} -> ${body.sql}")
    }).getOrElse(""))

  /** The arguments of its constructor, with those of a second parameter list. */
  private def arguments(e: Expression): Seq[Any] =
    e.productIterator.toList ++ e.getClass.getMethod("otherCopyArgs").invoke(e).asInstanceOf[Seq[Any]]

  private def constructor(e: Expression) =
    e.getClass.getConstructors.find(c => c.getParameterCount == arguments(e).size && c.getParameters.zip(arguments(e)).forall {
      case (parameter, value) => parameter.getType.isPrimitive || value == null || parameter.getType.isInstance(value)
    })

  private def nameOf(e: Expression, position: Int): String = constructor(e).fold(s"number ${position + 1}")(_.getParameters()(position).getName)

  /** With one field changed, named as `field = value`. */
  private def withOtherFields(e: Expression): Seq[(String, Expression)] = for {
    make <- constructor(e).toSeq
    (value, i) <- arguments(e).zipWithIndex if !nameOf(e, i).endsWith("AggBufferOffset")
    other <- otherValues(value)
    variant <- Errors.attempt(make.newInstance(arguments(e).updated(i, other).map(_.asInstanceOf[AnyRef]): _*).asInstanceOf[Expression]).toOption
    if Errors.attempt(variant.resolved).contains(true)
  } yield s"${nameOf(e, i)} = $other" -> variant

  private def otherValues(value: Any): Seq[Any] = value match {
    case flag: Boolean => Seq(!flag)
    case number: Int => Seq(number + 1)
    case number: Long => Seq(number + 1)
    case number: Double => Seq(number / 2 + 0.125)
    case "UTC" => Seq("Asia/Kolkata")
    case text: String => Seq(text + "x")
    case Some(inner) => otherValues(inner).map(Some(_))
    case choice: java.lang.Enum[_] => choice.getDeclaringClass.getEnumConstants.toSeq.filter(_ != choice).take(3)
    case choice: Enumeration#Value =>
      val owner = classOf[Enumeration#Value].getMethod("scala$Enumeration$$outerEnum").invoke(choice).asInstanceOf[Enumeration]
      owner.values.toSeq.filter(_ != choice).take(3)
    case _ => Nil
  }

  private def faultOfCopy(e: Expression): Option[String] = Errors.attempt {
    // Spark makes no copy for children that equal the old ones.
    val children = e.children.map(_.transform { case column: AttributeReference => column.withExprId(NamedExpression.newExprId) })
    val copy = e.withNewChildren(children)
    def lost(other: Expression, by: String) = arguments(e).zip(arguments(other)).zipWithIndex.collectFirst {
      case ((old, now), i) if isPlain(old) && old != now => s"$by turns its field ${nameOf(e, i)} from $old into $now"
    }
    if (copy.getClass != e.getClass) Some(s"withNewChildren gives a ${copy.nodeName}")
    else if (copy.children != children) Some("withNewChildren does not keep the new children in their places")
    else lost(copy, "withNewChildren").orElse(lost(e.clone(), "clone"))
  }.fold(error => Some(s"copying it raises ${Errors.name(error)}"), identity)

  private def isPlain(value: Any): Boolean = value match {
    case Some(inner) => isPlain(inner)
    case _: Boolean | _: Number | _: Char | _: String | _: DataType | _: Literal | _: java.lang.Enum[_] | _: Enumeration#Value | None => true
    case _ => false
  }
}
