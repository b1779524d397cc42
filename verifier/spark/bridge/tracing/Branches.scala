package org.apache.spark.sql.catalyst.verifier

import java.lang.instrument.{ClassDefinition, Instrumentation}

import scala.collection.mutable

import org.apache.xbean.asm9.ClassWriter
import org.apache.xbean.asm9.Opcodes._
import org.apache.xbean.asm9.tree._

/**
 * Which branches of a rule's or an expression's code a query takes. A branch is one outcome of a test that the source has.
 * Each test gets a call ahead of it, which sees its operands and changes nothing.
 */
object Branches {
  case class Branch(id: Int, file: String, line: Int, method: String)

  private var instrumentation: Instrumentation = _
  private var taken = new Array[Boolean](1 << 14)
  private var count = 0
  /** A real job may be optimized on another. */
  private var counted: Thread = _
  private val switches = mutable.Map.empty[Int, Map[Int, Int]]
  private val byClass = mutable.Map.empty[String, Seq[Branch]]
  private val layouts = mutable.Map.empty[Seq[String], Array[Int]]

  def premain(options: String, granted: Instrumentation): Unit = instrumentation = granted

  def of(rules: Seq[String]): Seq[Seq[Branch]] = inClasses(rules.map(Bytecode.classesOf))

  /** If it has its probes. */
  def ofClass(name: String): Option[Seq[Branch]] = byClass.get(name)

  /** Each redefinition stops the JVM, so all the groups of classes go together. */
  def inClasses(classes: Seq[Seq[ClassNode]]): Seq[Seq[Branch]] = {
    val probed = classes.flatten.filter(node => instrumentation != null && !byClass.contains(node.name)).map(node => node.name -> node).toMap.values.toList
    for (node <- probed) byClass(node.name) = instrument(node)
    val definitions = for (node <- probed if byClass(node.name).nonEmpty; definition <- defined(node)) yield definition
    if (definitions.nonEmpty) instrumentation.redefineClasses(definitions: _*)
    classes.map(_.flatMap(node => byClass.getOrElse(node.name, Nil)))
  }

  /** A class with no room for probes, or that does not load, has no branches to count. */
  private def defined(node: ClassNode): Option[ClassDefinition] = Errors.attempt {
    val writer = new ClassWriter(ClassWriter.COMPUTE_MAXS)
    node.accept(writer)
    new ClassDefinition(Class.forName(node.name.replace('/', '.'), false, getClass.getClassLoader), writer.toByteArray)
  }.left.map(_ => byClass(node.name) = Nil).toOption

  /** With a number in hexadecimal, which has a bit for each branch of the rules in turn. */
  def during[T](rules: Seq[String])(body: => T): (T, String) = if (rules.isEmpty) (body, "0") else {
    val ids = layouts.getOrElseUpdate(rules, of(rules).flatten.map(_.id).toArray)
    counted = Thread.currentThread
    java.util.Arrays.fill(taken, false)
    val result = body
    val digits = Array.fill((ids.length + 4) / 4)(0)
    for (i <- ids.indices) if (taken(ids(i))) digits(digits.length - 1 - i / 4) |= 1 << i % 4
    (result, new String(digits.map(Character.forDigit(_, 16))))
  }

  /** With the positions of those `ids` that were taken. */
  def takenAmong[T](ids: Array[Int])(body: => T): (T, Seq[Int]) = {
    counted = Thread.currentThread
    ids.foreach(taken(_) = false)
    val result = body
    (result, ids.indices.filter(i => taken(ids(i))))
  }

  // The probes. `first` is the id of falling through, and the next is that of jumping.
  def compared(a: Int, b: Int, opcode: Int, first: Int): Unit = note(first, opcode match {
    case IFEQ | IF_ICMPEQ => a == b
    case IFNE | IF_ICMPNE => a != b
    case IFLT | IF_ICMPLT => a < b
    case IFGE | IF_ICMPGE => a >= b
    case IFGT | IF_ICMPGT => a > b
    case _ => a <= b
  })

  def identical(a: AnyRef, b: AnyRef, opcode: Int, first: Int): Unit = note(first, (a eq b) == (opcode == IFNULL || opcode == IF_ACMPEQ))

  def switched(key: Int, opcode: Int, first: Int): Unit =
    if (Thread.currentThread eq counted) taken(first + switches(first).getOrElse(key, 0)) = true

  private def note(first: Int, jumps: Boolean): Unit = if (Thread.currentThread eq counted) taken(if (jumps) first + 1 else first) = true

  private def instrument(owner: ClassNode): Seq[Branch] = for {
    method <- Bytecode.methods(owner) if !SourceTests.isGenerated(method)
    (test, line) <- SourceTests.in(method)
    first = probe(method, test)
    (target, i) <- SourceTests.targets(test).zipWithIndex if !SourceTests.onlyThrows(target)
  } yield Branch(first + i, String.valueOf(owner.sourceFile), line, method.name + method.desc)

  /** Gives the id of the test's first outcome. */
  private def probe(method: MethodNode, test: AbstractInsnNode): Int = {
    val first = count
    count += SourceTests.targets(test).size
    if (count > taken.length) taken = java.util.Arrays.copyOf(taken, 2 * count)
    val (operands, name, types) = test.getOpcode match {
      case TABLESWITCH | LOOKUPSWITCH => (Seq(DUP), "switched", "I")
      case IFNULL | IFNONNULL => (Seq(DUP, ACONST_NULL), "identical", "Ljava/lang/Object;" * 2)
      case IF_ACMPEQ | IF_ACMPNE => (Seq(DUP2), "identical", "Ljava/lang/Object;" * 2)
      case opcode => (if (opcode <= IFLE) Seq(DUP, ICONST_0) else Seq(DUP2), "compared", "II")
    }
    if (name == "switched") switches(first) = SourceTests.cases(test).map { case (key, label) => key -> SourceTests.targets(test).indexOf(label) }.toMap
    val call = new MethodInsnNode(INVOKESTATIC, getClass.getName.stripSuffix("$").replace('.', '/'), name, s"(${types}II)V", false)
    val arguments = operands.map(new InsnNode(_)) ++ Seq(test.getOpcode, first).map(n => new LdcInsnNode(Int.box(n)))
    (arguments :+ call).foreach(method.instructions.insertBefore(test, _))
    first
  }
}
