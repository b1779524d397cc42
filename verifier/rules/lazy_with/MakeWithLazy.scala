package verifier.rules

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{Command, LogicalPlan}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreePattern.WITH_EXPRESSION

class LazyWithExtension extends (SparkSessionExtensions => Unit) {
  // RewriteWithExpression cannot be excluded, and it runs before any injected optimizer rule.
  override def apply(extensions: SparkSessionExtensions): Unit =
    extensions.injectPostHocResolutionRule(_ => new MakeWithLazy)
}

/** Replaces each `With` by a [[LazyWith]], or by its body where a definition is cheap or used once. */
class MakeWithLazy extends Rule[LogicalPlan] {
  override val ruleName: String = classOf[MakeWithLazy].getName

  override def apply(plan: LogicalPlan): LogicalPlan =
    if (!conf.getConfString("spark.sql.optimizer.lazyWith.enabled", "true").trim.toBoolean) plan
    else plan.resolveOperatorsUp {
      // A subquery has been through an analysis of its own, and so through this rule.
      case node if node.resolved && !node.isInstanceOf[Command] => rewrite(node)
    }

  protected def rewrite(node: LogicalPlan): LogicalPlan = node.mapExpressions(makeLazy)

  protected def makeLazy(e: Expression): Expression = e match {
    // The replacement of a function such as `uniform` is derived from its children, not one of them.
    case r: RuntimeReplaceable if !r.containsPattern(WITH_EXPRESSION) && hasWith(r.replacement) =>
      makeLazy(r.replacement)
    case With(body, definitions) => definitions.foldRight(makeLazy(body)) { (d, rest) =>
      bind(d.id, makeLazy(d.child), rest)
    }
    case _ => e.mapChildren(makeLazy)
  }

  protected def bind(id: CommonExpressionId, definition: Expression, body: Expression): Expression =
    if (isCheap(definition) || uses(id, body) <= 1) substitute(id, definition, body) else {
      val height = 1 + Seq(definition, body).flatMap(_.collect { case w: LazyWith => w.id }).fold(0)(_ max _)
      LazyWith(height, definition, substitute(id, LazyRef(height, definition.dataType, definition.nullable), body))
    }

  protected def substitute(id: CommonExpressionId, value: Expression, body: Expression): Expression =
    body.transformUp { case ref: CommonExpressionRef if ref.id == id => value }

  protected def isCheap(e: Expression): Boolean = e match {
    case _: Attribute | _: OuterReference | _: NamedLambdaVariable => true
    case field: GetStructField => isCheap(field.child)
    case _ => e.foldable
  }

  private def hasWith(e: Expression): Boolean = e.containsPattern(WITH_EXPRESSION)

  private def uses(id: CommonExpressionId, e: Expression): Int = e match {
    case ref: CommonExpressionRef => if (ref.id == id) 1 else 0
    case lambda: LambdaFunction => 2 * uses(id, lambda.function)
    case _ => e.children.map(uses(id, _)).sum
  }
}
