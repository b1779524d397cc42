package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.optimizer.NormalizeFloatingNumbers
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** Aggregates and set operations, each group in one pass. */
trait Groups extends Operations with Subqueries {
  protected def compileAggregate(grouping: Seq[Expression], results: Seq[Expression], child: LogicalPlan): () => Rows = {
    val keys = grouping.map { case Alias(key, _) => key; case key => key }
    val calls = results.flatMap(_.collect { case call: AggregateExpression => call }).distinct
    val slots = (keys ++ calls).map(e => AttributeReference("slot", e.dataType)())
    def lifted(e: Expression): Expression = e match {
      case call: AggregateExpression => slots(keys.size + calls.indexOf(call))
      case _ if !e.foldable && !e.isInstanceOf[Alias] && keys.exists(_.semanticEquals(e)) => slots(keys.indexWhere(_.semanticEquals(e)))
      case _: SubqueryExpression | _: InSubquery => withSubqueries(e).mapChildren(lifted)
      case _ => e.mapChildren(lifted)
    }
    val (groupsOf, keyOf) = (grouped(keys, child.output), project(keys.map(shown), child.output))
    val (values, result) = (calls.map(aggregation(_, child.output)), project(results.map(lifted), slots))
    over(child) { rows =>
      for (group <- if (keys.isEmpty) Seq(rows) else groupsOf(rows)) yield
        result(new JoinedRow(keyOf(group.headOption.orNull), InternalRow.fromSeq(values.map(_(group)))))
    }
  }

  /** Spark shows a key of -0.0 as 0.0. */
  private def shown(key: Expression): Expression = NormalizeFloatingNumbers.normalize(key)

  protected def aggregation(call: AggregateExpression, input: Seq[Attribute]): Rows => Any = {
    val (function, passes) = (call.aggregateFunction, condition(call.filter.getOrElse(Literal.TrueLiteral), input))
    val arguments = function.children.filterNot(_.foldable).map { case order: SortOrder => order.child; case other => other }
    val counted: Rows => Rows = if (call.isDistinct) grouped(arguments, input).andThen(_.map(_.head)) else identity
    val normalized = if (call.isDistinct) function.mapChildren(c => if (c.foldable || c.isInstanceOf[SortOrder]) c else shown(c)) else function
    val value = folded(normalized.asInstanceOf[AggregateFunction], input)
    rows => value(counted(rows.filter(passes)))
  }

  protected def updates(function: DeclarativeAggregate): Seq[Expression] =
    function.updateExpressions.zip(function.aggBufferAttributes).map { case (NoOp, kept) => kept; case (update, _) => update }

  protected def folded(function: AggregateFunction, input: Seq[Attribute]): Rows => Any = function match {
    case declared: DeclarativeAggregate =>
      val buffer = declared.aggBufferAttributes
      val (initial, update) = (project(declared.initialValues, Nil), project(updates(declared), buffer ++ input))
      val value = bind(declared.evaluateExpression, buffer)
      rows => value.eval(rows.foldLeft(initial(null))((state, row) => update(new JoinedRow(state, row))))
    case imperative: ImperativeAggregate =>
      val bound = BindReferences.bindReference(withSubqueries(imperative), input).asInstanceOf[ImperativeAggregate].withNewMutableAggBufferOffset(0)
      bound.foreach { case call: Nondeterministic => unsupported(call.nodeName); case _ => }
      rows => {
        val state = new SpecificInternalRow(bound.aggBufferAttributes.map(_.dataType))
        bound.initialize(state)
        rows.foreach(bound.update(state, _))
        InternalRow.copyValue(bound.eval(state))
      }
    case other => unsupported(other.nodeName)
  }

  /** `copies` says how often a row comes out, given how often each side has it. */
  protected def compileSetOperation(left: LogicalPlan, right: LogicalPlan)(copies: (Int, Int) => Int): () => Rows = {
    // The other side's rows are read through these too.
    val columns = left.output.map(_.withNullability(true))
    val (others, groupsOf, show) = (compile(right), grouped(columns, columns), project(columns.map(shown), columns))
    over(left) { rows =>
      val marked = rows.map(new JoinedRow(_, InternalRow(true))) ++ others().map(new JoinedRow(_, InternalRow(false)))
      groupsOf(marked).flatMap { group =>
        val onLeft = group.count(_.getBoolean(left.output.size))
        Seq.fill(copies(onLeft, group.size - onLeft))(show(group.head))
      }
    }
  }
}
