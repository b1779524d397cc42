package org.apache.spark.sql.catalyst.verifier

import java.io.{ByteArrayInputStream, ObjectInputStream, ObjectStreamClass}

import scala.collection.mutable

import sun.reflect.ReflectionFactory

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.trees.TreeNode

/**
 * Reads a plan that another JVM serialized. Java writes a subquery or an EXCEPT, but will not read it back, since its
 * superclass takes arguments. Such a node is read with no constructor, and then built anew from its fields.
 */
object SentPlans {
  // Java holds a description only softly, and a new one would lack the change.
  private val opened = mutable.Map.empty[Class[_], ObjectStreamClass]

  def read(bytes: Array[Byte]): LogicalPlan = new Input(bytes).readObject().asInstanceOf[LogicalPlan]

  private class Input(bytes: Array[Byte]) extends ObjectInputStream(new ByteArrayInputStream(bytes)) {
    enableResolveObject(true)

    override def resolveClass(sent: ObjectStreamClass): Class[_] = {
      val found = Errors.attempt(Class.forName(sent.getName, false, getClass.getClassLoader)).getOrElse(super.resolveClass(sent))
      if (classOf[TreeNode[_]].isAssignableFrom(found)) Option(ObjectStreamClass.lookup(found)).foreach(open(found, _))
      found
    }

    override def resolveObject(read: AnyRef): AnyRef = read match {
      case node: TreeNode[_] if opened.contains(node.getClass) =>
        val constructor = node.getClass.getConstructors.find(_.getParameterCount == node.productArity).get
        constructor.newInstance(node.productIterator.map(_.asInstanceOf[AnyRef]).toSeq: _*).asInstanceOf[AnyRef]
      case _ => read
    }
  }

  private def open(kind: Class[_], description: ObjectStreamClass): Unit = {
    def field(name: String) = { val found = classOf[ObjectStreamClass].getDeclaredField(name); found.setAccessible(true); found }
    if (field("cons").get(description) == null) {
      val bare = ReflectionFactory.getReflectionFactory.newConstructorForSerialization(kind, classOf[Object].getConstructor())
      field("cons").set(description, bare)
      field("deserializeEx").set(description, null)
      opened(kind) = description
    }
  }
}
