package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.plans.logical.{Aggregate, Generate, LogicalPlan, Project, Window}
import org.apache.spark.util.Utils

/** One instance of a call. Its values are as the function gave them: no copy, and no trust in its declarations. */
trait Evaluator {
  /** Only an aggregate cares how the rows are split. */
  def apply(partitions: Seq[Seq[InternalRow]]): Seq[InternalRow]
}

object Evaluator {
  def of(call: AuditedCall, plan: LogicalPlan, generated: Boolean, shipsBuffers: Boolean, serialized: Boolean): Evaluator = (call.kind, plan) match {
    case ("scalar", Project(Seq(column), child)) =>
      // One that reads only the types of its columns is always folded, so its code is never compiled.
      val isCompiled = generated && !(column.references.nonEmpty && column.children.forall(_.foldable))
      val value = valueOf(BindReferences.bindReference(column: Expression, child.output), isCompiled, serialized)
      partitions => partitions.flatten.map(row => new GenericInternalRow(Array[Any](value(row))))
    case ("aggregate", node: Aggregate) => new Aggregation(node, generated, shipsBuffers)
    case _ if generated => onTable(new Physical(call.open.spark, plan), identity)
    case _ =>
      // The Project above would read a NULL that was declared impossible as 0.
      val node = plan.find(node => node.isInstanceOf[Generate] || node.isInstanceOf[Window]).getOrElse(plan)
      val types = node.output.map(_.dataType)
      onTable(new Reference(node), row => InternalRow.fromSeq(row.toSeq(types).takeRight(plan.output.size)))
  }

  private def onTable(engine: Engine, shown: InternalRow => InternalRow): Evaluator = partitions => {
    Slots.rows = Map("t" -> partitions.flatten)
    engine.run().map(shown)
  }

  /** Binding makes a copy, which would mend what serializing has broken, so the order is the one that a task has. */
  def valueOf(bound: Expression, generated: Boolean, serialized: Boolean = false): InternalRow => Any =
    if (generated) compiled(bound, serialized).valueOn else {
      val own = if (serialized) roundTrip(fresh(bound)) else fresh(bound)
      own.foreach { case call: Nondeterministic => call.initialize(0); case _ => }
      own.eval
    }

  def roundTrip[T](value: T): T = Utils.deserialize[T](Utils.serialize(value), Thread.currentThread.getContextClassLoader)

  /** A class that cannot be cloned is reported for that, and has been copied once as it was bound. */
  def fresh[E <: Expression](bound: E): E = Errors.attempt(bound.clone().asInstanceOf[E]).getOrElse(bound)

  private def compiled(bound: Expression, serialized: Boolean): GeneratedValue = {
    val context = new CodegenContext
    val value = fresh(bound).genCode(context)
    val body = s"""
      public Object generate(Object[] references) { return new Evaluation(references); }

      class Evaluation extends ${classOf[GeneratedValue].getName} {
        private Object[] references;
        ${context.declareMutableStates()}

        public Evaluation(Object[] references) {
          this.references = references;
          ${context.initMutableStates()}
        }

        public void initialize(int partitionIndex) { ${context.initPartition()}
        }

        public Object valueOn(InternalRow ${context.INPUT_ROW}) {
          ${value.code}
          if (${value.isNull}) return null;
          ${CodeGenerator.javaType(bound.dataType)} auditedValue = ${value.value};
          // Whatever reads the value would fail on a null that its flag does not announce.
          return java.util.Objects.requireNonNull(auditedValue);
        }

        ${context.declareAddedFunctions()}
      }"""
    val references = if (serialized) roundTrip(context.references.toArray) else context.references.toArray
    val instance = Stages.compile(new CodeAndComment(body, Map.empty)).generate(references).asInstanceOf[GeneratedValue]
    instance.initialize(0)
    instance
  }
}

abstract class GeneratedValue {
  def initialize(partitionIndex: Int): Unit
  def valueOn(row: InternalRow): AnyRef
}
