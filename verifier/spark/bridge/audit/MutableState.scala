package org.apache.spark.sql.catalyst.verifier

import java.lang.reflect.{Array => Arrays, Field, Modifier}

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.types.DataType

/** The fields that an expression rewrites as it evaluates rows, where it does not say that it is `stateful`. */
object MutableState {
  private val Depth = 3
  private val MostItems = 64

  /** Each as its class and its name. What is computed lazily changes once, so it takes a third value to count. */
  def undeclared(call: AuditedCall, rows: Seq[InternalRow]): Seq[Seq[String]] = {
    val plan = call.executable
    val bound = Evaluator.fresh(BindReferences.bindReference(plan.expressions.head, plan.children.head.output))
    bound.foreach { case random: Nondeterministic => random.initialize(0); case _ => }
    // Spark copies a stateful node with all that is above it.
    val watched = bound.collect { case e if e.children.nonEmpty && !e.exists(_.stateful) => fields(e.getClass).map(e -> _) }.flatten.toArray
    val changes = Array.fill(watched.length)(0)
    var last = Array.empty[Any]
    for (row <- rows ++ rows) {
      Errors.attempt(bound.eval(row.copy()))
      val now = watched.map { case (e, field) => contents(field.get(e), Depth) }
      for (i <- last.indices if now(i) != last(i) && last(i) != null) changes(i) += 1
      last = now
    }
    watched.indices.filter(changes(_) >= 4).map(watched).map { case (e, field) => Seq(e.nodeName, field.getName.split("\\$\\$").last) }.distinct
  }

  private val known = mutable.Map.empty[Class[_], List[Field]]

  private def fields(owner: Class[_]): List[Field] = if (owner == null || owner == classOf[Expression]) Nil else known.getOrElse(owner, {
    val own = owner.getDeclaredFields.toList.filter(f => !Modifier.isStatic(f.getModifiers) && !f.getName.startsWith("bitmap$"))
    known(owner) = own.filter(_.trySetAccessible()) ++ fields(owner.getSuperclass)
    known(owner)
  })

  /** A library's object is looked into only if it is a plain container, since one may keep a thread-safe cache. */
  private def contents(value: Any, depth: Int): Any = value match {
    case null | _: Boolean | _: Char => value
    case _: Number | _: CharSequence => value.toString
    case _: TreeNode[_] | _: DataType | _: ThreadLocal[_] => ()
    case _ if depth == 0 || value.getClass.getName.startsWith("java.util.concurrent.Concurrent") => ()
    case _ if value.getClass.isArray => List.tabulate(Arrays.getLength(value).min(MostItems))(i => contents(Arrays.get(value, i), depth - 1))
    case items: java.util.Collection[_] => contents(items.toArray, depth)
    case entries: java.util.Map[_, _] => (contents(entries.keySet, depth), contents(entries.values, depth))
    case items: scala.collection.Iterable[_] => items.take(MostItems).toList.map(contents(_, depth - 1))
    case other: AnyRef if other.getClass.getName.matches(Libraries) => new Identity(other)
    case other => fields(other.getClass).map(field => contents(field.get(other), depth - 1))
  }

  private val Libraries = "(java\\.(?!util\\.concurrent\\.atomic|util\\.regex\\.Matcher|io\\.|nio\\.Heap)|(javax|sun|com|org)\\.(?!apache\\.spark)).*"

  private class Identity(val value: AnyRef) {
    override def equals(other: Any): Boolean = other match { case that: Identity => that.value eq value; case _ => false }
  }
}
