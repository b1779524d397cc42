package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.plans.{InnerLike, LeftOuter}
import org.apache.spark.sql.catalyst.plans.logical.{LateralJoin, LogicalPlan}
import org.apache.spark.sql.catalyst.util.TypeUtils
import org.apache.spark.sql.types.{BooleanType, DataType}

/** Any function of its children's values. */
case class Computed(children: Seq[Expression], dataType: DataType, compute: Seq[Any] => Any) extends Expression with CodegenFallback {
  override def nullable: Boolean = true
  override def eval(row: InternalRow): Any = compute(children.map(child => InternalRow.copyValue(child.eval(row))))
  override protected def withNewChildrenInternal(fresh: IndexedSeq[Expression]): Expression = copy(children = fresh)
}

/** A correlated subquery is run anew for each row of the query around it. */
trait Subqueries extends Operations {
  private lazy val outer = mutable.Map.empty[ExprId, Any]

  protected def withSubqueries(e: Expression): Expression = e.transformDown {
    case OuterReference(column) => Computed(Nil, column.dataType, _ => outer(column.exprId))
    case scalar: ScalarSubquery =>
      val rowsFor = correlated(scalar, scalar.joinCond)
      Computed(scalar.children, scalar.dataType, values => single(rowsFor(values)).filterNot(_.isNullAt(0)).map(_.get(0, scalar.dataType)).orNull)
    case exists: Exists => Computed(exists.children, BooleanType, correlated(exists, exists.joinCond).andThen(_.nonEmpty))
    case InSubquery(sought, list) =>
      val (rowsFor, types) = (correlated(list, list.joinCond), sought.map(_.dataType))
      val orderings = types.map(TypeUtils.getInterpretedOrdering)
      Computed(sought ++ list.children, BooleanType, { values =>
        // For each row: whether each column is equal, unless one side is NULL.
        val tests = rowsFor(values.drop(sought.size)).map(row => types.indices.map { i =>
          if (values(i) == null || row.isNullAt(i)) None else Some(orderings(i).equiv(values(i), row.get(i, types(i))))
        })
        if (tests.exists(_.forall(_.contains(true)))) true else if (tests.exists(!_.contains(Some(false)))) null else false
      })
  }

  /** Its rows, for the values of its outer columns. Once a rule has pulled out its conditions, it has no plain meaning. */
  private def correlated(subquery: SubqueryExpression, pulledOut: Seq[Expression]): Seq[Any] => Rows = {
    if (pulledOut.nonEmpty) unsupported("a subquery that is half rewritten")
    val ids = subquery.children.map { case column: Attribute => column.exprId; case other => unsupported(other.nodeName) }
    val rows = compileShared(subquery.plan)
    values => {
      outer ++= ids.zip(values)
      rows()
    }
  }

  /** Rows that depend on no row around them are computed once in a run. */
  protected def compileShared(plan: LogicalPlan): () => Rows = {
    val varies = plan.collectWithSubqueries { case node =>
      node.nodeName == "UnionLoopRef" || node.expressions.exists(e => !e.deterministic || e.exists(_.isInstanceOf[OuterReference]))
    }
    if (varies.contains(true)) compile(plan) else oncePerRun(compile(plan))
  }

  protected def compileLateral(join: LateralJoin): () => Rows = {
    val (left, right) = (join.left.output, join.right.plan.output)
    val (rowsFor, columns) = (correlated(join.right, join.right.joinCond), join.right.children.map(bind(_, left)))
    val matches = condition(join.condition.getOrElse(Literal.TrueLiteral), left ++ right)
    if (join.joinType != LeftOuter && !join.joinType.isInstanceOf[InnerLike]) unsupported(join.joinType.toString)
    over(join.left)(_.flatMap { row =>
      val found = rowsFor(columns.map(_.eval(row))).map(new JoinedRow(row, _)).filter(matches)
      if (found.isEmpty && join.joinType == LeftOuter) Seq(new JoinedRow(row, new GenericInternalRow(right.size))) else found
    })
  }
}
