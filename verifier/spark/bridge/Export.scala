package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, AggregateFunction}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DataType, IntegerType, Metadata, NullType}

/**
 * Trees as a flat list of nodes, children first, so that depth costs the reader nothing. Every
 * constructor argument is kept: two nodes export alike only if Catalyst holds them equal.
 */
class Export {
  import Export._

  private val nodes = mutable.Buffer.empty[Map[String, Any]]
  private val numbers = new java.util.IdentityHashMap[AnyRef, Int]
  private val types = mutable.LinkedHashMap.empty[DataType, Int]
  private val objects = mutable.Map.empty[Any, Int]

  def result: Map[String, Any] = Map("nodes" -> nodes, "types" -> types.keys.toList.map(Values.typeOf))

  private def once(key: AnyRef)(node: => Map[String, Any]): Int = {
    if (!numbers.containsKey(key)) {
      val built = node
      nodes += built
      numbers.put(key, nodes.size - 1)
    }
    numbers.get(key)
  }

  def plan(p: LogicalPlan): Int = once(p) {
    val parts = mutable.Map.empty[String, Seq[Int]]
    val fields = arguments(p).map { case (name, value) =>
      val found = mutable.Buffer.empty[Expression]
      val text = render(value, { case e: Expression => found += e; "_"; case c if p.children.exists(_ eq c) => "_" })
      if (found.nonEmpty) parts(name) = found.toList.map(expression)
      name -> text
    }
    val rows = p match {
      case local: LocalRelation => local.data.map(Values.writeRow(_, local.output.map(_.dataType)))
      case _ => Nil
    }
    Map("plan" -> nameOf(p), "children" -> p.children.map(plan), "fields" -> fields.toMap,
      "parts" -> parts, "output" -> p.output.map(expression), "rows" -> rows)
  }

  private def expression(e: Expression): Int = e match {
    case replaceable: RuntimeReplaceable => expression(replaceable.replacement)
    case _ if Compat.withAsLet.isDefinedAt(e) => expression(Compat.withAsLet(e))
    case _ => once(e) {
      val dataType = Errors.attempt(e.dataType).getOrElse(NullType)
      val common = Map("op" -> nameOf(e), "type" -> types.getOrElseUpdate(dataType, types.size))
      common ++ (e match {
        case Literal(value, t) => Map("value" -> literal(value, t))
        case a: AttributeReference => Map("fields" -> Map(
          "name" -> a.name, "id" -> a.exprId.id.toString, "nullable" -> a.nullable.toString))
        case a: Alias => Map(
          "args" -> Seq(expression(a.child)), "fields" -> Map("name" -> a.name, "id" -> a.exprId.id.toString))
        case OuterReference(named) => Map("args" -> Seq(expression(named)))
        case InSet(child, set) =>
          val members = set.toList.sortBy(v => Json.write(Values.write(v, child.dataType)))
          Map("args" -> (child :: members.map(Literal(_, child.dataType))).map(expression), "fields" -> emptyList(set))
        case In(value, list) => Map("args" -> (value +: list).map(expression), "fields" -> emptyList(list))
        // Each call has an id of its own, but the same pickled code is the same function.
        case udf: PythonUDF => call(udf.copy(func = null, resultId = ExprId(0)), "code" -> digest(udf.func.command))
        case _ => call(e)
      })
    }
  }

  // What `NULL IN ()` gives depends on the release and on two settings.
  private def emptyList(members: Iterable[Any]): Map[String, String] =
    if (members.nonEmpty) Map.empty else Map("ofNull" -> String.valueOf(In(Literal(null, IntegerType), Nil).eval()))

  private def literal(value: Any, t: DataType): Any =
    Errors.attempt(Values.write(value, t)).getOrElse(render(value, PartialFunction.empty))

  /** Spark's own value for a constant, so that the prover need not model `double('NaN')` or `md5('a')`. */
  private def fold(e: Expression): Option[Either[Throwable, Any]] =
    if (!isScalar(e) || !Errors.attempt(e.foldable).contains(true) || e.exists(_.isInstanceOf[Clock])) None
    else Some(Errors.attempt(Values.write(e.freshCopyIfContainsStatefulExpression().eval(), e.dataType))).filter {
      case scala.util.Left(error: SparkThrowable) => !String.valueOf(error.getErrorClass).matches("INTERNAL_ERROR.*|_LEGACY.*|null")
      case result => result.isRight
    }

  private def call(e: Expression, more: (String, String)*): Map[String, Any] = {
    val plans = mutable.Buffer.empty[LogicalPlan]
    val children = java.util.Collections.newSetFromMap(new java.util.IdentityHashMap[AnyRef, java.lang.Boolean])
    e.children.foreach(children.add)
    val fields = arguments(e).map { case (name, value) =>
      name -> render(value, { case p: LogicalPlan => plans += p; "_"; case c if children.contains(c) => "_" })
    }.filter { case (name, text) => text.exists(!"_,[]".contains(_)) || name == "joinCond" }
    val constant = fold(e)
    val derived = Seq(
      constant.map(result => "folded" -> (if (result.isRight) "value" else "error")),
      modeGetter(e.getClass).map(getter => "mode" -> getter.invoke(e).toString),
      if (Draws.isDraw(e)) Some("place" -> Draws.place(e)) else None,
      if (Draws.isDraw(e) && !Draws.isRepeatable(e)) Some("unseeded" -> "true") else None,
      if (isScalar(e)) None else Some("scalar" -> "false"),
      if (e.isInstanceOf[CreateMap]) Some("duplicates" -> SQLConf.get.getConfString(DedupPolicy)) else None,
      if (Compat.declaresNullIntolerance(e)) Some("nullIntolerant" -> "true") else None)
    Map("args" -> e.children.map(expression), "fields" -> (fields ++ derived.flatten ++ more).toMap,
      "value" -> constant.flatMap(_.toOption), "plans" -> plans.toList.map(plan), "name" -> Errors.attempt(e.prettyName).getOrElse(""))
  }

  private def render(value: Any, special: PartialFunction[AnyRef, String]): String = value match {
    case null => "null"
    case node: TreeNode[_] if special.isDefinedAt(node) => special(node)
    case _: String | _: Number | _: Boolean | _: Char | _: Enumeration#Value | _: Class[_] => value.toString
    case id: ExprId => id.id.toString
    case t: DataType => t.catalogString
    case m: Metadata => m.json
    case option: Option[_] => option.map(render(_, special)).mkString("[", "", "]")
    case items: Seq[_] => items.map {
      case text: String => Json.write(text)
      case item => render(item, special)
    }.mkString("[", ",", "]")
    case (a, b) => render(Seq(a, b), special)
    case product: Product if product.productArity == 0 => product.productPrefix
    case product: Product if !product.isInstanceOf[TreeNode[_]] =>
      product.productPrefix + render(product.productIterator.toList, special)
    // A toString can hide state, so anything else is told apart by its own equals.
    case other => s"${other.getClass.getSimpleName}#${objects.getOrElseUpdate(other, objects.size)}"
  }
}

object Export {
  private val SparkPackages = Seq(
    "org.apache.spark.sql.catalyst.expressions", "org.apache.spark.sql.catalyst.expressions.aggregate",
    "org.apache.spark.sql.catalyst.expressions.objects", "org.apache.spark.sql.catalyst.plans.logical",
    getClass.getPackage.getName)
  private val ownJars = Set(classOf[Expression], classOf[Slot]).map(_.getProtectionDomain.getCodeSource)

  private val DedupPolicy = "spark.sql.mapKeyDedupPolicy"

  private def digest(bytes: Seq[Byte]): String =
    java.util.HexFormat.of().formatHex(java.security.MessageDigest.getInstance("SHA-256").digest(bytes.toArray))

  /** Whether the node maps one row to one value. */
  def isScalar(e: Expression): Boolean = e match {
    case _: AggregateExpression | _: AggregateFunction | _: WindowExpression | _: WindowFunction => false
    case _: WindowSpec | _: WindowFrame | _: SpecialFrameBoundary | _: SortOrder | _: Generator => false
    case _ => true
  }

  /** Only Spark's own classes go by a short name, so a user's `Add` is never taken for Spark's. */
  private def nameOf(node: AnyRef): String = names.get(node.getClass)

  private val names = new ClassValue[String] {
    override def computeValue(c: Class[_]): String = {
      val own = SparkPackages.contains(c.getPackage.getName) && ownJars(c.getProtectionDomain.getCodeSource)
      if (own) c.getSimpleName.stripSuffix("$") else c.getName
    }
  }

  private val parameterNames = new ClassValue[Seq[String]] {
    // Constructors come in no set order. The primary one is that whose parameters are members.
    override def computeValue(c: Class[_]): Seq[String] = {
      val members = c.getDeclaredFields.map(f => (f.getName, f.getType: Any)).toSet ++
        c.getMethods.filter(_.getParameterCount == 0).map(m => (m.getName, m.getReturnType: Any))
      val primary = c.getDeclaredConstructors.sortBy(_.toString).maxBy { constructor =>
        val kept = constructor.getParameters.count(p => members((p.getName, p.getType)))
        (kept, kept - constructor.getParameterCount)
      }
      primary.getParameters.toSeq.map(_.getName).filter(_ != "$outer")
    }
  }

  private val modeGetters = mutable.Map.empty[Class[_], Option[java.lang.reflect.Method]]
  private def modeGetter(c: Class[_]) =
    modeGetters.getOrElseUpdate(c, c.getMethods.find(m => m.getName == "evalMode" && m.getParameterCount == 0))

  private def arguments(node: Product): Seq[(String, Any)] = {
    val labels = parameterNames.get(node.getClass)
    node.productIterator.toList.zipWithIndex.map { case (value, i) => labels.lift(i).getOrElse(s"_$i") -> value }
  }
}
