package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.xbean.asm9.{ClassReader, Handle, Opcodes}
import org.apache.xbean.asm9.tree._

import org.apache.spark.internal.config.ConfigEntry
import org.apache.spark.sql.internal.SQLConf

/** Reads the compiled code of a rule. */
object Bytecode {
  private val MostClasses = 200
  private val Conf = classOf[SQLConf].getName.replace('.', '/')
  private val BaseRule = "org/apache/spark/sql/catalyst/rules/Rule"

  def items[T](list: java.util.List[T]): Seq[T] = (0 until list.size).map(list.get).toList

  def read(name: String): Option[ClassNode] =
    Option(getClass.getClassLoader.getResourceAsStream(name + ".class")).map { bytes =>
      val node = new ClassNode
      try new ClassReader(bytes).accept(node, 0) finally bytes.close()
      node
    }

  def methods(owner: ClassNode): Seq[MethodNode] =
    items(owner.methods).filter(m => (m.access & Opcodes.ACC_BRIDGE) == 0 && m.name != "$deserializeLambda$")

  def instructions(owner: ClassNode): Seq[AbstractInsnNode] = methods(owner).flatMap(_.instructions.toArray)

  /** A rule's class with its closures, its abstract base, the rules that it hands its work to, and a user's helpers. */
  def classesOf(rule: String): Seq[ClassNode] = {
    val root = rule.replace('.', '/')
    val ownPackage = root.take(root.lastIndexOf('/') + 1)
    def isUsersHelper(name: String) = !name.matches("(org/apache|scala|java)/.*|\\[.*") && name.startsWith(ownPackage)
    val found = mutable.LinkedHashMap.empty[String, Option[ClassNode]]
    def visit(name: String): Unit = if (found.size < MostClasses && !found.contains(name)) {
      found(name) = read(name)
      val nested = name.stripSuffix("$") + "$"
      for (node <- found(name)) {
        if (isUsersHelper(node.superName) || name == root + "$" && !Set(BaseRule, "java/lang/Object")(node.superName)) visit(node.superName)
        instructions(node).foreach {
          case call: MethodInsnNode if call.name == "applyLocally" => visit(call.owner)
          case other => named(other).filter(used => used.startsWith(nested) || isUsersHelper(used)).foreach(visit)
        }
      }
    }
    Seq(root, root + "$").foreach(visit)
    found.values.flatten.toList
  }

  /** The code of those classes, without what only other rules use of a helper object that they share. */
  def codeOf(rule: String): Seq[AbstractInsnNode] = {
    val root = rule.replace('.', '/') + "$"
    val (helpers, own) = classesOf(rule).partition(c => c.name.contains('$') && !c.name.startsWith(root) && !c.name.startsWith("org/apache/"))
    def ofHelper(name: String) = helpers.filter(_.name == name).flatMap(methods)
    val reached = mutable.LinkedHashSet.empty[MethodNode]
    def visit(method: MethodNode): Unit = if (reached.add(method)) method.instructions.toArray.toList.flatMap {
      case call: MethodInsnNode => ofHelper(call.owner).filter(m => m.name == call.name || call.name == "<init>" && !call.owner.endsWith("$"))
      case field: FieldInsnNode => ofHelper(field.owner).filter(m => m.name == "apply" || m.name == "<clinit>")
      case lambda: InvokeDynamicInsnNode =>
        lambda.bsmArgs.toList.collect { case body: Handle => ofHelper(body.getOwner).filter(_.name == body.getName) }.flatten
      case _ => Nil
    }.foreach(visit)
    own.flatMap(methods).foreach(visit)
    (own ++ helpers).flatMap(methods).filter(reached).flatMap(_.instructions.toArray)
  }

  def named(instruction: AbstractInsnNode): Option[String] = instruction match {
    case typed: TypeInsnNode => Some(typed.desc)
    case field: FieldInsnNode => Some(field.owner)
    case _ => None
  }

  def constant(instruction: AbstractInsnNode): Option[Any] = instruction match {
    case int: IntInsnNode if int.getOpcode != Opcodes.NEWARRAY => Some(int.operand)
    case load: LdcInsnNode => Some(load.cst)
    case _ => None
  }

  private lazy val getters = read(Conf).toSeq.flatMap(methods).groupBy(_.name)

  /** The keys of the settings that a call reads, as an entry or through a getter. */
  def settings(instruction: AbstractInsnNode): Seq[String] = instruction match {
    case call: MethodInsnNode if call.owner == Conf =>
      getters.getOrElse(call.name, Nil).flatMap(_.instructions.toArray).flatMap(entry)
    case other => entry(other).toSeq
  }

  private def entry(instruction: AbstractInsnNode): Option[String] = instruction match {
    case call: MethodInsnNode if call.owner == Conf + "$" && call.desc.matches("\\(\\).*ConfigEntry;") =>
      Errors.attempt(SQLConf.getClass.getMethod(call.name).invoke(SQLConf).asInstanceOf[ConfigEntry[_]].key).toOption
    case _ => None
  }

  /** Equal for two builds of the same code, wherever its lines stand. */
  def digest(classes: Seq[ClassNode]): Int = classes.flatMap(instructions).filter(_.getOpcode >= 0).map {
    case call: MethodInsnNode => s"${call.owner}.${call.name}"
    case other => s"${other.getOpcode} ${named(other)} ${constant(other)}"
  }.hashCode
}
