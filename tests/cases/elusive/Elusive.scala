// Faults that are easy to lose between the first sign of a difference and the report.
package elusive

import org.apache.spark.sql.{AnalysisException, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.{FunctionIdentifier, InternalRow}
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources.LogicalRelation
import org.apache.spark.sql.types._

/** No step shows it, since steps are taken on tables in memory. */
object DropsFiltersOnFiles extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transform { case Filter(_, files: LogicalRelation) => files }
}

/** No end-to-end run shows it, since those read files. */
object DropsFiltersInMemory extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case Filter(_, table: LeafNode) if !table.isInstanceOf[LogicalRelation] => table
  }
}

/** Wrong for one INT in four billion, which neither the generator nor the solver can name. */
object NoHashIsSeven extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case EqualTo(hash: Murmur3Hash, IntegerLiteral(7)) if !hash.foldable => Literal(false)
  }
}

/** Its rewrite is right, so that it has something to pass on. */
object ThrowsOnOperators extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.resolveExpressions {
    case BitwiseNot(BitwiseNot(x)) => x
    case _: BinaryOperator => throw new IllegalStateException("unexpected")
  }
}

class ThrowsInAnalysis extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = extensions.injectPostHocResolutionRule(_ => ThrowsOnOperators)
}

/** Spark can run it, but a tree that holds it cannot be read. */
case class Unreadable(child: Expression) extends UnaryExpression with CodegenFallback {
  override def dataType: DataType = child.dataType
  override def eval(row: InternalRow): Any = child.eval(row)
  override protected def otherCopyArgs: Seq[AnyRef] = throw new IllegalStateException("no arguments")
  override protected def withNewChildInternal(other: Expression): Expression = copy(other)
}

object HidesAbs extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case BitwiseNot(BitwiseNot(x)) => x
    case column @ Alias(abs: Abs, _) => column.withNewChildren(Seq(Unreadable(abs)))
  }
}

/** Every answer stays the same, but two columns come to share an expression id. */
object SharesAnId extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case Project(Seq(renamed @ Alias(Cast(column: Attribute, LongType, _, _), name)), child) if renamed.exprId != column.exprId =>
      Project(Seq(Alias(renamed.child, name)(exprId = column.exprId)), child)
  }
}

/** Only long IN lists become sets, so a short one hides it. */
object EmptiesSets extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions { case _: InSet => Literal(false) }
}

/** Spark takes a query that reads `answer` only with this extension. */
class KnowsTheAnswer extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = extensions.injectResolutionRule(_ => ResolvesAnswer)
}

object ResolvesAnswer extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.resolveExpressions {
    case UnresolvedAttribute(Seq("answer")) => Literal(42)
  }
}

/** It is right, but hands `lower(upper(s))` to a rule of Spark's that is wrong about it. */
object UnwrapsConcat extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions { case Concat(Seq(only)) => only }
}

/** A query that runs on rows in memory is then no valid SQL on Parquet. */
class RejectsFiles extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = extensions.injectCheckRule(_ => _.foreach {
    case filter: Filter if filter.exists(_.isInstanceOf[LogicalRelation]) =>
      throw new AnalysisException("UNSUPPORTED_FEATURE.TIME_TRAVEL", Map("relationId" -> "t"))
    case _ =>
  })
}

object HangsOrDropsAbs extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
    case e: BitwiseNot => while (System.nanoTime != 0) Thread.sleep(100); e
    case abs: Abs => abs.child
  }
}

/** A function stays loaded when the user's rules are off, so the unoptimized query crashes too. */
class CrashesInAFunction extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = extensions.injectFunction((
    FunctionIdentifier("half_built"),
    new ExpressionInfo(getClass.getName, "half_built"),
    _ => throw new IllegalStateException("unexpected")))
}

/** The model does not know that there is no factorial of -1 or of 21, so its witness holds any number. */
object FactorialIsNeverNull extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions { case IsNull(Factorial(n)) => IsNull(n) }
}
