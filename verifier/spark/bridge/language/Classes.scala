package org.apache.spark.sql.catalyst.verifier

import java.lang.reflect.Modifier

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode
import org.apache.xbean.asm9.{ClassReader, ClassVisitor, MethodVisitor, Opcodes}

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

  /** The classes and constants that a rule's bytecode mentions: what it is likely to be looking for. */
  def mentions(request: JsonNode): Map[String, Any] = {
    val root = request.get("name").asText.replace('.', '/')
    val (classes, constants) = (mutable.LinkedHashSet.empty[String], mutable.LinkedHashSet.empty[Any])
    val read = mutable.Set.empty[String]
    val ownPackage = root.take(root.lastIndexOf('/') + 1)
    def isOwn(name: String) =
      name.startsWith(root + "$") || !name.matches("(org/apache|scala|java)/.*|\\[.*") && name.startsWith(ownPackage)
    def scan(name: String): Unit = if (read.size < 200 && read.add(name)) {
      for (bytes <- Option(getClass.getClassLoader.getResourceAsStream(name + ".class"))) {
        val reader = try new ClassReader(bytes) finally bytes.close()
        reader.accept(visitor, ClassReader.SKIP_DEBUG)
        if (isOwn(reader.getSuperName)) scan(reader.getSuperName)
      }
    }
    def note(name: String): Unit = if (isOwn(name)) scan(name) else classes += name.split('/').last.stripSuffix("$")
    lazy val visitor: ClassVisitor = new ClassVisitor(Opcodes.ASM9) {
      override def visitMethod(access: Int, n: String, d: String, s: String, e: Array[String]): MethodVisitor =
        if ((access & Opcodes.ACC_BRIDGE) != 0 || n == "$deserializeLambda$") null else new MethodVisitor(Opcodes.ASM9) {
          override def visitTypeInsn(op: Int, name: String): Unit = if (op != Opcodes.NEW || isOwn(name)) note(name)
          override def visitFieldInsn(op: Int, owner: String, name: String, d: String): Unit = note(owner)
          override def visitIntInsn(op: Int, value: Int): Unit = if (op != Opcodes.NEWARRAY) constants += value
          override def visitLdcInsn(value: Any): Unit = value match {
            case text: String => if (text.length <= 12) constants += text
            case number: Number => if (java.lang.Double.isFinite(number.doubleValue)) constants += number
            case _ =>
          }
        }
    }
    Seq(root, root + "$").foreach(scan)
    Map("classes" -> classes.toList, "constants" -> constants.toList)
  }
}
