package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, AggregateFunction}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DataType, Decimal, DecimalType, IntegerType, Metadata, NullType}

/**
 * Trees as a flat list of nodes, children first, so that depth costs the reader nothing. Every
 * constructor argument is kept: two nodes export alike only if Catalyst holds them equal. Python models a node only
 * if it knows each of its fields.
 */
class Export {
  import Export._

  private val nodes = mutable.Buffer.empty[Map[String, Any]]
  private val numbers = new java.util.IdentityHashMap[AnyRef, Int]
  private val types = mutable.LinkedHashMap.empty[DataType, Int]
  private val objects = mutable.Map.empty[Any, Int]

  def result: Map[String, Any] = Map("nodes" -> nodes, "types" -> types.keys.toList.map(Values.typeOf))

  // Under Scala 2.12 a node may hold its children in a lazy Stream, so each list is forced before it is numbered.
  private def once(key: AnyRef)(node: => Map[String, Any]): Int = {
    if (!numbers.containsKey(key)) {
      val built = node
      nodes += built
      numbers.put(key, nodes.size - 1)
    }
    numbers.get(key)
  }

  private var context: Option[String] = None

  /** Calls in two contexts are never alike. A context stands for settings that a function may read as it runs. */
  def plan(p: LogicalPlan, in: Option[String]): Int = {
    if (in != context) numbers.clear()
    context = in
    plan(p)
  }

  private def plan(p: LogicalPlan): Int = once(p) {
    val parts = mutable.Map.empty[String, Seq[Int]]
    val fields = Fields.of(p).map { case (name, value) =>
      val found = mutable.Buffer.empty[Expression]
      val text = render(value, { case e: Expression => found += e; Child; case c if p.children.exists(_ eq c) => Child })
      if (found.nonEmpty) parts(name) = found.toList.map(expression)
      name -> text
    }
    val rows = p match {
      case local: LocalRelation => local.data.map(row => local.output.zipWithIndex.map {
        case (column, i) => if (row.isNullAt(i)) null else literal(row.get(i, column.dataType), column.dataType)
      })
      case _ => Nil
    }
    Map("plan" -> nameOf(p), "children" -> p.children.toList.map(plan), "fields" -> fields.toMap,
      "parts" -> parts, "output" -> p.output.toList.map(expression), "rows" -> rows)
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
        case In(value, list) => Map("args" -> (value :: list.toList).map(expression), "fields" -> emptyList(list))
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
    Errors.attempt(Values.write(value, t, exact = true)).getOrElse(Map("opaque" -> render(value, PartialFunction.empty)))

  /** Spark's own value for a constant, so that the prover need not model `double('NaN')` or `md5('a')`. */
  private def fold(e: Expression): Option[Either[Throwable, Any]] =
    if (!isScalar(e) || !Errors.attempt(e.foldable).contains(true) || e.exists(_.isInstanceOf[Clock])) None
    else Some(Errors.attempt(Values.write(e.freshCopyIfContainsStatefulExpression().eval(), e.dataType, exact = true))).filter {
      case scala.util.Left(error: SparkThrowable) => !String.valueOf(error.getErrorClass).matches("INTERNAL_ERROR.*|_LEGACY.*|null")
      case result => result.isRight
    }

  private def call(e: Expression, more: (String, String)*): Map[String, Any] = {
    val plans = mutable.Buffer.empty[LogicalPlan]
    val children = java.util.Collections.newSetFromMap(new java.util.IdentityHashMap[AnyRef, java.lang.Boolean])
    e.children.foreach(children.add)
    var readsHiddenColumns = false
    val special: PartialFunction[AnyRef, String] = {
      case p: LogicalPlan => plans += p; Child
      case c if children.contains(c) => Child
      case hidden: Expression if hidden.references.nonEmpty => readsHiddenColumns = true; "?"
    }
    val all = arguments(e) ++ Some(laterArguments(e)).filter(_.nonEmpty).map("otherCopyArgs" -> _)
    val ofChildren = all.collect { case (name, value) if holdsOnly(value, c => children.contains(c) || c.isInstanceOf[LogicalPlan]) => name }
    val (structure, fields) = all.map { case (name, value) => name -> render(value, special) }.partition(f => ofChildren.contains(f._1))
    // With two lists or options of children, the arguments alone do not say which is whose.
    val lists = structure.filter(_._2 != Child)
    val layout = if (lists.size > 1) lists.map { case (name, text) => name -> text.count(_ == Child.head).toString } else Nil
    val constant = fold(e)
    val derived = Seq(
      constant.map(result => "folded" -> (if (result.isRight) "value" else "error")),
      all.collectFirst { case (_, mode: Enumeration#Value) if EvalMode.values.exists(_ == mode) => "mode" -> mode.toString },
      if (Nondeterminism.isCall(e)) Some("place" -> Nondeterminism.place(e)) else None,
      if (Nondeterminism.isCall(e) && !Nondeterminism.isRepeatable(e)) Some("unseeded" -> "true") else None,
      if (isScalar(e) && !readsHiddenColumns) None else Some("scalar" -> "false"),
      if (e.isInstanceOf[CreateMap]) Some("duplicates" -> SQLConf.get.getConfString(DedupPolicy)) else None,
      if (e.isInstanceOf[Multiply] && e.dataType.isInstanceOf[DecimalType] && RoundsProducts) Some("productDigits" -> "38") else None,
      if (Compat.declaresNullIntolerance(e)) Some("nullIntolerant" -> "true") else None,
      context.map("context" -> _))
    Map("args" -> e.children.toList.map(expression), "fields" -> (fields ++ layout ++ derived.flatten ++ more).toMap,
      "value" -> constant.flatMap(_.toOption), "plans" -> plans.toList.map(plan), "name" -> Errors.attempt(e.prettyName).getOrElse(""))
  }

  private def render(value: Any, special: PartialFunction[AnyRef, String]): String = value match {
    case null => "<null>"
    case node: TreeNode[_] if special.isDefinedAt(node) => special(node)
    case _: String | _: Number | _: Boolean | _: Char | _: Enumeration#Value | _: Class[_] => value.toString
    case id: ExprId => id.id.toString
    case t: DataType => t.catalogString
    case m: Metadata => m.json
    case option: Option[_] => render(option.toList, special)
    case items: Seq[_] => items.map {
      case text @ (_: String | _: Char) => Json.write(text.toString)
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

  private val Child = "_"

  private def holdsOnly(value: Any, isChild: Any => Boolean): Boolean = value match {
    case items: Seq[_] => items.forall(holdsOnly(_, isChild))
    case option: Option[_] => option.forall(holdsOnly(_, isChild))
    case (first, second) => holdsOnly(first, isChild) && holdsOnly(second, isChild)
    case _ => isChild(value)
  }

  /** Spark 3.5.0 rounds a product to 38 digits, and then again to its scale. */
  private val RoundsProducts = (Decimal("0." + "9" * 20) * Decimal("0." + "9" * 20)).toJavaBigDecimal.precision <= 38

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

  /** An expression's arguments. One that only groups others, as `evalContext` does, gives a field for each. */
  private def arguments(node: Product): Seq[(String, Any)] = Fields.of(node).flatMap {
    case plain @ (_, _: TreeNode[_] | _: Option[_] | _: Iterable[_] | _: DataType | _: ExprId) => Seq(plain)
    case (name, group: Product) if group.productArity > 0 => arguments(group).map { case (part, value) => s"$name.$part" -> value }
    case plain => Seq(plain)
  }

  /** The arguments after the first list, which `productIterator` leaves out. */
  private def laterArguments(e: Expression): Seq[Any] =
    classOf[TreeNode[_]].getMethod("otherCopyArgs").invoke(e).asInstanceOf[Seq[Any]]
}
