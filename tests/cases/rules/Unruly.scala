// Rules that misbehave in other ways than by a wrong rewrite, an extension, and an edited copy of one of Spark's rules.
package unruly {
  import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
  import org.apache.spark.sql.catalyst.expressions._
  import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project, Union}
  import org.apache.spark.sql.catalyst.rules.Rule
  import org.apache.spark.sql.execution.{ColumnarRule, FilterExec, SparkPlan}

  object Throws extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
      case _: BitwiseNot => throw new IllegalStateException("unexpected")
    }
  }

  object Loops extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
      case e: BitwiseNot => while (System.nanoTime != 0) Thread.sleep(100); e
    }
  }

  object Hoards extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
      case e: BitwiseNot => if (List.fill(1000)(new Array[Long](1 << 25)).isEmpty) e.child else e
    }
  }

  /** Leaves a union whose sides have no type in common. */
  object BreaksUnions extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
      case union: Union => union.copy(children = Seq(union.children.head, Project(Seq(Alias(Literal("a"), "a")()), union.children.last)))
    }
  }

  /** Takes the JVM down if it can delete the file that a setting names. So it does so once, as a machine that runs out of memory might. */
  object DiesOnce extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
      case BitwiseNot(BitwiseNot(operand)) =>
        if (new java.io.File(conf.getConfString("spark.unruly.fuse")).delete()) Runtime.getRuntime.halt(9)
        operand
    }
  }

  object OnlyTags extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
      case ArrayDistinct(column: Attribute) if column.name == "tags" => column
    }
  }

  case class Idle(session: SparkSession) extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
      case Literal(918273645L, _) if session == null => Literal(0L)
    }
  }

  class DropsFilters extends (SparkSessionExtensions => Unit) {
    override def apply(extensions: SparkSessionExtensions): Unit = extensions.injectColumnar(_ => new ColumnarRule {
      override def preColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
        override def apply(plan: SparkPlan): SparkPlan = plan.transform { case FilterExec(_, child) => child }
      }
    })
  }
}

package org.apache.spark.sql.catalyst.optimizer {
  import org.apache.spark.sql.catalyst.expressions._
  import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
  import org.apache.spark.sql.catalyst.rules.Rule

  object CombineConcats extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = plan.transformAllExpressions {
      case Concat(Seq(Concat(inner), last)) => Concat(last +: inner)
    }
  }
}
