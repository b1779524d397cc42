package verifier.rules

import scala.util.DynamicVariable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.types.DataType

/**
 * Evaluates `definition` when `body` first reaches a [[LazyRef]] with this `id`, and not again
 * on that row. The id is the nesting height, so equal expressions stay equal, as GROUP BY needs.
 *
 * As a conditional with no input that is always evaluated, it keeps subexpression elimination
 * from lifting a reference out of its scope or the definition ahead of its guard.
 */
case class LazyWith(id: Int, definition: Expression, body: Expression) extends Expression with ConditionalExpression {
  override def children: Seq[Expression] = Seq(definition, body)
  override def dataType: DataType = body.dataType
  override def nullable: Boolean = body.nullable
  override def toString: String = s"with(ref$id := $definition, $body)"
  override def sql: String = body.transformUp { case ref: LazyRef if ref.id == id => definition }.sql

  override def alwaysEvaluatedInputs: Seq[Expression] = Nil
  override def branchGroups: Seq[Seq[Expression]] = Nil
  def withNewAlwaysEvaluatedInputs(inputs: Seq[Expression]): ConditionalExpression = this

  override def eval(row: InternalRow): Any = {
    val outer = LazyWith.values.get
    lazy val value = LazyWith.within(outer)(definition.eval(row))
    LazyWith.within((id, () => value) :: outer)(body.eval(row))
  }

  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode =
    if (body.exists(e => e.isInstanceOf[CodegenFallback] && e.exists(_.isInstanceOf[LazyRef]))) {
      Interpreted(this).genCode(ctx)
    } else {
      // Fields, not locals: Spark may split the body over several methods.
      val known = ctx.addMutableState(CodeGenerator.JAVA_BOOLEAN, "lazyKnown")
      val isNull = ctx.addMutableState(CodeGenerator.JAVA_BOOLEAN, "lazyIsNull")
      val value = ctx.addMutableState(CodeGenerator.javaType(definition.dataType), "lazyValue")
      // Generated once and pasted, so that every reference shares one random stream.
      val inner = definition.genCode(ctx)
      val compute = code"""
        |if (!$known) {
        |  ${inner.code}
        |  $isNull = ${inner.isNull};
        |  $value = ${inner.value};
        |  $known = true;
        |}""".stripMargin
      // Pasting doubles the code at each level of nesting, so a body that opens with a reference gets one copy.
      val upFront = opensWithReference(body)
      val reference = ExprCode(
        if (upFront) EmptyBlock else compute, JavaCode.isNullGlobal(isNull), JavaCode.global(value, definition.dataType))
      val result = LazyWith.code.withValue(LazyWith.code.value + (id -> reference))(body.genCode(ctx))
      result.copy(code = code"$known = false;\n${if (upFront) compute else EmptyBlock}\n${result.code}")
    }

  private def opensWithReference(e: Expression): Boolean = e match {
    case ref: LazyRef => ref.id == id
    case _: And | _: Or | _: If | _: BinaryComparison | _: Cast | _: Not => opensWithReference(e.children.head)
    case _ => false
  }

  // A reference carries its definition's type and nullability, which a rewrite can change.
  override protected def withNewChildrenInternal(children: IndexedSeq[Expression]): Expression = {
    val fresh = LazyRef(id, children(0).dataType, children(0).nullable)
    def retype(e: Expression): Expression = e match {
      case ref: LazyRef if ref.id == id => fresh
      case inner: LazyWith if inner.id == id => inner
      case _ => e.mapChildren(retype)
    }
    LazyWith(id, children(0), retype(children(1)))
  }
}

object LazyWith {
  private type Scope = List[(Int, () => Any)]

  private[rules] val values: ThreadLocal[Scope] = ThreadLocal.withInitial(() => Nil)
  private[rules] val code = new DynamicVariable[Map[Int, ExprCode]](Map.empty)

  private def within[T](scope: Scope)(body: => T): T = {
    val outer = values.get
    values.set(scope)
    try body finally values.set(outer)
  }
}

case class LazyRef(id: Int, dataType: DataType, nullable: Boolean) extends LeafExpression {
  override def toString: String = s"ref$id"
  override def sql: String = toString
  override def eval(row: InternalRow): Any = LazyWith.values.get.find(_._1 == id).get._2()

  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode = {
    val cached = LazyWith.code.value(id)
    ev.copy(code = code"""
      |${cached.code}
      |boolean ${ev.isNull} = ${cached.isNull};
      |${CodeGenerator.javaType(dataType)} ${ev.value} = ${cached.value};""".stripMargin)
  }
}

/** A reference that generated code would interpret needs its whole scope interpreted. */
private case class Interpreted(child: Expression) extends UnaryExpression with CodegenFallback {
  override def dataType: DataType = child.dataType
  override def eval(row: InternalRow): Any = child.eval(row)
  override protected def withNewChildInternal(newChild: Expression): Expression = copy(newChild)
}
