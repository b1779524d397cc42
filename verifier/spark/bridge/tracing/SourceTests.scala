package org.apache.spark.sql.catalyst.verifier

import org.apache.xbean.asm9.Opcodes._
import org.apache.xbean.asm9.tree._

/** Tells the tests of a method's source from those that Scala's compiler adds. */
object SourceTests {
  // `isDefinedAt` repeats the patterns of `applyOrElse`.
  private val Generated = ".*isDefinedAt.*|<init>|<clinit>|equals|hashCode|canEqual|productElement.*|.*\\$lzycompute.*"

  def isGenerated(method: MethodNode): Boolean = method.name.matches(Generated)

  /** Each with its line. */
  def in(method: MethodNode): Seq[(AbstractInsnNode, Int)] = {
    val all = method.instructions.toArray.toList
    val lines = all.scanLeft(0) { case (_, marker: LineNumberNode) => marker.line; case (line, _) => line }.tail
    all.zip(lines).filter { case (instruction, _) => isTest(instruction) && !isAdded(instruction) }
  }

  private def isTest(instruction: AbstractInsnNode): Boolean = instruction match {
    case jump: JumpInsnNode => jump.getOpcode != GOTO && jump.getOpcode != JSR
    case other => cases(other).nonEmpty
  }

  private def isAdded(test: AbstractInsnNode): Boolean = (test.getOpcode, before(test)) match {
    // Ahead of each `==` and each extractor.
    case (IFNULL | IFNONNULL, last) if last.getOpcode == DUP || last.getOpcode == ALOAD => true
    // A pattern on a sequence asks whether there is one.
    case (_, call: MethodInsnNode) if call.owner.contains("UnapplySeqWrapper") && !call.name.startsWith("lengthCompare") => true
    case (IFNULL, call: MethodInsnNode) if call.owner == "scala/Option" && call.name == "get" => true
    // What is lazy asks whether it is there yet.
    case (_, field: FieldInsnNode) => field.name.startsWith("bitmap$") || field.name.endsWith("$module")
    case (_, call: MethodInsnNode) if call.owner.startsWith("scala/runtime/Lazy") => true
    case (_, mask) if mask.getOpcode == IAND || mask.getOpcode == I2B => Iterator.iterate(mask)(_.getPrevious).takeWhile(_ != null).take(5).exists {
      case field: FieldInsnNode => field.name.startsWith("bitmap$")
      case _ => false
    }
    case _ => false
  }

  private def before(instruction: AbstractInsnNode): AbstractInsnNode =
    Iterator.iterate(instruction.getPrevious)(_.getPrevious).find(_.getOpcode >= 0).get

  def cases(test: AbstractInsnNode): Seq[(Int, LabelNode)] = test match {
    case table: TableSwitchInsnNode => (table.min to table.max).zip(Bytecode.items(table.labels))
    case lookup: LookupSwitchInsnNode => Bytecode.items(lookup.keys).map(_.intValue).zip(Bytecode.items(lookup.labels))
    case _ => Nil
  }

  /** Where each outcome leads. The first is falling through, or a switch's default. */
  def targets(test: AbstractInsnNode): Seq[AbstractInsnNode] = test match {
    case jump: JumpInsnNode => Seq(jump.getNext, jump.label)
    case table: TableSwitchInsnNode => (table.dflt +: cases(table).map(_._2)).distinct
    case lookup: LookupSwitchInsnNode => (lookup.dflt +: cases(lookup).map(_._2)).distinct
  }

  /** As after a failed assertion, or a match with no case left. */
  def onlyThrows(start: AbstractInsnNode): Boolean = {
    val path = Iterator.iterate(start) {
      case jump: JumpInsnNode if jump.getOpcode == GOTO => jump.label
      case other => other.getNext
    }
    path.take(200).takeWhile(_ != null).find(i => isTest(i) || i.getOpcode == ATHROW || IRETURN <= i.getOpcode && i.getOpcode <= RETURN)
      .exists(_.getOpcode == ATHROW)
  }
}
