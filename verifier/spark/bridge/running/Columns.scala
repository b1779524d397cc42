package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, CodeGenerator, ExprCode, GenerateMutableProjection}
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project}
import org.apache.spark.sql.types.DataType

/** Generated code that notes its child's error, and goes on to the next column. */
case class Caught(child: Expression, column: Int, failed: Array[Boolean]) extends UnaryExpression {
  override def dataType: DataType = child.dataType
  override def nullable: Boolean = true

  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode = {
    val inner = child.genCode(ctx)
    ev.copy(code = code"""
      boolean ${ev.isNull} = true;
      ${CodeGenerator.javaType(dataType)} ${ev.value} = ${CodeGenerator.defaultValue(dataType)};
      try {
        ${inner.code}
        ${ev.isNull} = ${inner.isNull};
        ${ev.value} = ${inner.value};
      } catch (Throwable error) {
        ${ctx.addReferenceObj("failed", failed, "boolean[]")}[$column] = true;
      }""")
  }

  override protected def withNewChildInternal(newChild: Expression): Expression = copy(child = newChild)
}

/** Runs many expressions at once, each as if it stood alone: none shares an error or a subexpression with another. */
object Columns {
  /** A value as it is compared, or None for an error. */
  private type Cell = Option[Any]

  /** For each column: the rows on which `actual` is not as `expected`, in either backend. */
  def compare(expected: LogicalPlan, actual: LogicalPlan, rows: Seq[InternalRow]): Seq[Map[String, Any]] = {
    val (right, optimized) = (bound(expected), bound(actual))
    val compiled = generated(optimized, rows)
    right.indices.map { column =>
      val (wanted, got) = (interpreted(right(column), rows), interpreted(optimized(column), rows))
      val (raising, valued) = rows.indices.partition(wanted(_).isEmpty)
      def differing(among: Seq[Int]) = among.filter(row => got(row) != wanted(row) || compiled(row)(column) != wanted(row))
      val (newErrors, wrongValues) = differing(valued).partition(row => got(row).isEmpty || compiled(row)(column).isEmpty)
      Map("wrong_values" -> wrongValues, "new_errors" -> newErrors, "lost_errors" -> differing(raising))
    }
  }

  private def bound(plan: LogicalPlan): IndexedSeq[Expression] = plan match {
    case Project(list, table: Slot) => list.toVector.map(BindReferences.bindReference[Expression](_, table.output))
  }

  private def interpreted(column: Expression, rows: Seq[InternalRow]): IndexedSeq[Cell] = {
    var own = column.freshCopyIfContainsStatefulExpression()
    rows.toVector.map { row =>
      val cell = Errors.attempt(Values.write(own.eval(row), own.dataType)).toOption
      // An error may leave state behind, as keys in the builder of a map.
      if (cell.isEmpty) own = column.freshCopyIfContainsStatefulExpression()
      cell
    }
  }

  private def generated(columns: IndexedSeq[Expression], rows: Seq[InternalRow]): IndexedSeq[IndexedSeq[Cell]] = {
    val failed = new Array[Boolean](columns.size)
    val projection = GenerateMutableProjection.generate(columns.zipWithIndex.map { case (e, i) => Caught(e, i, failed) }, false)
    rows.toVector.map { row =>
      java.util.Arrays.fill(failed, false)
      val result = projection(row)
      for ((column, i) <- columns.zipWithIndex) yield
        if (failed(i)) None else Some(if (result.isNullAt(i)) null else Values.write(result.get(i, column.dataType), column.dataType))
    }
  }
}
