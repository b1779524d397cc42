package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.antlr.v4.runtime.ParserRuleContext
import org.antlr.v4.runtime.tree.{ParseTree, TerminalNode}

import org.apache.spark.sql.catalyst.parser.{AbstractSqlParser, AstBuilder}

/** Spark's parse tree of a statement, as spans of its text, parents first. */
object Outline extends AbstractSqlParser {
  override val astBuilder: AstBuilder = new AstBuilder

  private val MostDepth = 2000
  private val Operators = Set("booleanExpression", "valueExpression", "primaryExpression", "queryTerm")

  def of(sql: String): Seq[Seq[Any]] = parse(sql) { parser =>
    val spans = mutable.Buffer.empty[Seq[Any]]
    def visit(node: ParseTree, parent: Int, depth: Int): Unit = node match {
      case token: TerminalNode if token.getSymbol.getType > 0 =>
        spans += Seq("", "", token.getSymbol.getStartIndex, token.getSymbol.getStopIndex + 1, parent)
      case rule: ParserRuleContext if rule.getChildCount > 0 =>
        val label = rule.getClass.getSimpleName.stripSuffix("Context")
        val end = if (rule.getStop.getType > 0) rule.getStop.getStopIndex + 1 else rule.getStop.getStartIndex
        val name = parser.getRuleNames()(rule.getRuleIndex)
        // Spark balances a chain of AND or OR. On any other, its analyzer takes minutes.
        val below = if (Operators(name) && rule.getChildCount > 1 && label != "LogicalBinary") depth + 1 else depth
        if (below > MostDepth) sys.error(s"Operators are nested more than $MostDepth deep, which is the limit.")
        spans += Seq(name, label, rule.getStart.getStartIndex, end, parent)
        val self = spans.size - 1
        (0 until rule.getChildCount).foreach(i => visit(rule.getChild(i), self, below))
      case _ =>
    }
    visit(parser.singleStatement(), -1, 0)
    spans.toList
  }
}
