package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode
import org.apache.xbean.asm9.{Handle, Opcodes}
import org.apache.xbean.asm9.tree._

import org.apache.spark.sql.catalyst.expressions.{Expression, Literal}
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
 * its package. An entry is `class#method`.
 */
object OwnCode {
  private val Evaluating = Seq("eval", "nullSafeEval", "evalInternal", "update", "merge", "serialize", "deserialize", "terminate")
  private val Generating = Seq("doGenCode", "replacement", "updateExpressions", "mergeExpressions")
  private val classes = mutable.Map.empty[String, Option[ClassNode]]
  private val found = mutable.Map.empty[Seq[String], Seq[Branches.Branch]]

  def describe(request: JsonNode): Map[String, Any] = {
    val call = AuditedCall.of(request)
    Evaluation.under(call) {
      val owners = Registry.lineage(call.function).filterNot(_.getName.contains(".objects.")).map(_.getName)
      val invoked = call.evaluated.collect(invocation).distinct
      val evaluating = owners.flatMap(owner => Evaluating.map(method => s"$owner#$method")) ++ invoked
      // Generated code is text, whose numbers are worth trying too.
      val entries = evaluating ++ owners.take(1).flatMap(owner => Generating.take(1).map(method => s"$owner#$method"))
      val mentioned = evaluating ++ owners.flatMap(owner => Generating.map(method => s"$owner#$method"))
      Map("entries" -> entries, "places" -> branches(entries).map(branch => Seq(branch.file, branch.line)),
        "constants" -> reached(mentioned).flatMap(_._2.instructions.toArray.toList.flatMap(constants)).distinct)
    }
  }

  private val invocation: PartialFunction[Expression, String] = {
    case call: StaticInvoke => s"${call.staticObject.getName}#${call.functionName}"
    case call: Invoke if Some(call.targetObject).collect { case Literal(target, _) => target != null }.contains(true) =>
      s"${call.targetObject.eval().getClass.getName}#${call.functionName}"
  }

  private def constants(instruction: AbstractInsnNode): Seq[Any] = (Bytecode.constant(instruction).toSeq ++ SourceTests.cases(instruction).map(_._1)).flatMap {
    case text: String if text.length <= 24 => Seq(text)
    case code: String => "(?<![\\w.])\\d{2,9}\\b".r.findAllIn(code).map(_.toInt).toList
    case number: Number if java.lang.Double.isFinite(number.doubleValue) => Seq(number)
    case _ => Nil
  }

  def branches(entries: Seq[String]): Seq[Branches.Branch] = found.getOrElseUpdate(entries, {
    val methods = reached(entries)
    val wanted = methods.map { case (owner, method) => (owner.name, method.name + method.desc) }.toSet
    // The nodes here are read again, since probing changes them.
    val owners = methods.collect { case (owner, method) if SourceTests.in(method).nonEmpty => owner.name }.distinct
    owners.zip(Branches.inClasses(owners.map(Bytecode.read(_).toSeq))).flatMap { case (owner, all) => all.filter(b => wanted((owner, b.method))) }
  })

  private def read(name: String): Option[ClassNode] = classes.getOrElseUpdate(name, Bytecode.read(name))

  private def reached(entries: Seq[String]): Seq[(ClassNode, MethodNode)] = {
    val seen = mutable.LinkedHashSet.empty[(ClassNode, MethodNode)]
    for (Array(name, entry) <- entries.map(_.split('#')); root <- read(name.replace('.', '/'))) {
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
