package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode
import org.apache.xbean.asm9.{Handle, Opcodes}
import org.apache.xbean.asm9.tree._

import org.apache.spark.sql.catalyst.expressions.{Expression, Literal, RuntimeReplaceable}
import org.apache.spark.sql.catalyst.expressions.objects.{Invoke, StaticInvoke}

/** The branches of an expression's own code that a request's inputs take, and which inputs took a new one. */
class Coverage(request: JsonNode) {
  private val ids = if (request.isNull) Array.empty[Int] else OwnCode.branches(Json.strings(request.get("entries"))).map(_.id).toArray
  private val taken = mutable.Set.empty[Int] ++ (if (request.isNull) Nil else Json.items(request.get("taken")).map(_.asInt))
  private val novel = mutable.LinkedHashSet.empty[Int]

  def during[T](input: Int)(body: => T): T = if (taken.size == ids.length) body else {
    val (result, positions) = Branches.takenAmong(ids)(body)
    if (!positions.forall(taken)) novel += input
    taken ++= positions
    result
  }

  def result: Map[String, Any] = Map("taken" -> taken.toList, "novel" -> novel.toList)
}

/**
 * The code that is an expression's own: what its entry points reach within their source file or, for a user's class,
 * its package. An entry is an expression's class, or `class#method`.
 */
object OwnCode {
  private val Running = Seq("eval", "nullSafeEval", "evalInternal", "doGenCode", "update", "merge", "serialize", "deserialize")
  /** These make other expressions, whose constants are worth trying too. */
  private val Building = Seq("replacement", "updateExpressions", "mergeExpressions", "evaluateExpression")
  private val classes = mutable.Map.empty[String, Option[ClassNode]]
  private val found = mutable.Map.empty[Seq[String], Seq[Branches.Branch]]

  def entries(function: Expression): Seq[String] = {
    def evaluated(e: Expression): Expression = e match {
      case replaceable: RuntimeReplaceable => evaluated(replaceable.replacement)
      case _ => e
    }
    Registry.lineage(function).map(_.getName).filterNot(_.contains(".objects.")) ++ invocation.lift(evaluated(function))
  }

  def describe(request: JsonNode): Map[String, Any] = {
    val entries = Json.strings(request.get("entries"))
    Map("places" -> branches(entries).map(branch => Seq(branch.file, branch.line)),
      "constants" -> reached(entries, Running ++ Building).flatMap(_._2.instructions.toArray.toList.flatMap(constants)).distinct)
  }

  /** Ahead of many functions, since it costs little more than for one. */
  def probe(request: JsonNode): Int = probed(reached(Json.strings(request.get("entries")), Running)).size

  private val invocation: PartialFunction[Expression, String] = {
    case call: StaticInvoke => s"${call.staticObject.getName}#${call.functionName}"
    case call: Invoke if Some(call.targetObject).collect { case Literal(target, _) => target != null }.contains(true) =>
      s"${call.targetObject.eval().getClass.getName}#${call.functionName}"
  }

  private def constants(instruction: AbstractInsnNode): Seq[Any] = (Bytecode.constant(instruction).toSeq ++ SourceTests.cases(instruction).map(_._1)).flatMap {
    case text: String if text.length <= 24 => Seq(text)
    // Generated code is text.
    case code: String => "(?<![\\w.])\\d{2,9}\\b".r.findAllIn(code).map(_.toInt).toList
    case number: Number if java.lang.Double.isFinite(number.doubleValue) => Seq(number)
    case _ => Nil
  }

  def branches(entries: Seq[String]): Seq[Branches.Branch] = found.getOrElseUpdate(entries, {
    val methods = reached(entries, Running)
    val wanted = methods.map { case (owner, method) => (owner.name, method.name + method.desc) }.toSet
    probed(methods).flatMap { case (owner, all) => all.filter(branch => wanted((owner, branch.method))) }
  })

  /** The classes are read again, since probing changes their nodes. */
  private def probed(methods: Seq[(ClassNode, MethodNode)]): Seq[(String, Seq[Branches.Branch])] = {
    val owners = methods.collect { case (owner, method) if SourceTests.in(method).nonEmpty => owner.name }.distinct
    Branches.inClasses(owners.filter(Branches.ofClass(_).isEmpty).map(Bytecode.read(_).toSeq))
    owners.map(owner => owner -> Branches.ofClass(owner).getOrElse(Nil))
  }

  private def read(name: String): Option[ClassNode] = classes.getOrElseUpdate(name, Bytecode.read(name))

  private def reached(entries: Seq[String], starts: Seq[String]): Seq[(ClassNode, MethodNode)] = {
    val seen = mutable.LinkedHashSet.empty[(ClassNode, MethodNode)]
    for (parts <- entries.map(_.split('#').toList); root <- read(parts.head.replace('.', '/')); entry <- if (parts.size > 1) parts.tail else starts) {
      val ownPackage = root.name.take(root.name.lastIndexOf('/') + 1)
      def own(name: String): Option[ClassNode] = Some(name).filter(_.startsWith(ownPackage)).flatMap(read)
        .filter(other => other.sourceFile == root.sourceFile || !ownPackage.startsWith("org/apache/spark/") && ownPackage.nonEmpty)
      def ancestry(node: ClassNode): Seq[ClassNode] = node +: (node.superName +: Bytecode.items(node.interfaces)).flatMap(own(_)).flatMap(ancestry)
      def visit(from: Seq[ClassNode], matches: MethodNode => Boolean): Unit =
        for (owner <- from.find(node => Bytecode.items(node.methods).exists(m => matches(m) && m.instructions.size > 0));
             method <- Bytecode.items(owner.methods) if matches(method) && seen.add(owner -> method);
             (target, called, isVirtual) <- method.instructions.toArray.toList.flatMap(calls); callee <- own(target)) {
          val receiver = if (isVirtual && ancestry(root).contains(callee)) root else callee
          visit(ancestry(receiver), m => m.name + m.desc == called)
        }
      visit(ancestry(root), _.name == entry)
    }
    seen.toList
  }

  /** The class and the method that an instruction calls, and whether a subclass may override it. */
  private def calls(instruction: AbstractInsnNode): Seq[(String, String, Boolean)] = instruction match {
    case call: MethodInsnNode =>
      val isVirtual = Set(Opcodes.INVOKEVIRTUAL, Opcodes.INVOKEINTERFACE)(call.getOpcode)
      Seq((call.owner, call.name + call.desc, isVirtual))
    case lambda: InvokeDynamicInsnNode => lambda.bsmArgs.toList.collect { case body: Handle => (body.getOwner, body.getName + body.getDesc, false) }
    case _ => Nil
  }
}
