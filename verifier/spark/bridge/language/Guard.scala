package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.QueryPlanningTracker
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry.FunctionBuilder
import org.apache.spark.sql.catalyst.expressions.{CallMethodViaReflection, Expression, PlanExpression, RuntimeReplaceable}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.datasources.CreateTempViewUsing

/** Something that the verifier will not run, though Spark would. */
class Refused(message: String) extends RuntimeException(message)

/**
 * The one way from users' text to a plan that can be run or folded. A query may read the scratch tables, and do
 * nothing else.
 */
object Guard {
  /** No setting changes these. Python substitutes variables, so that the environment stays out of queries. */
  val Fixed: Map[String, String] = Map("spark.sql.variable.substitute" -> "false", "spark.sql.runSQLOnFiles" -> "false")

  /** What the parser makes of a query, and our own table. Analysis alone runs some other nodes, such as CALL and EXECUTE IMMEDIATE. */
  private val QueryNodes = Set(
    "Aggregate", "AsOfJoin", "Distinct", "Except", "Filter", "Generate", "GlobalLimit", "Intersect", "Join",
    "LateralJoin", "LimitAll", "LocalLimit", "LocalRelation", "NearestByJoin", "Offset", "OneRowRelation",
    "PipeOperator", "Pivot", "Project", "RelationTimeTravel", "RepartitionByExpression", "ResolvedInlineTable",
    "Sample", "Slot", "Sort", "SubqueryAlias", "Union", "Unpivot", "UnresolvedBinBy", "UnresolvedHaving", "UnresolvedHint",
    "UnresolvedInlineTable", "UnresolvedQualify", "UnresolvedRelation", "UnresolvedSubqueryColumnAliases",
    "UnresolvedTVFAliases", "UnresolvedTableValuedFunction", "UnresolvedWith", "Window", "WithWindowDefinition")

  private val Formats = Set("parquet", "orc", "json", "csv", "text", "xml")
  private val Warehouse = "${spark.sql.warehouse.dir}"
  /** They act on a table or view by its name, and hold no query. */
  private val TableCommands = Set(
    "AddColumns", "AlterColumn", "AlterColumns", "AnalyzeColumn", "AnalyzeTable", "CacheTable", "ClearCacheCommand$",
    "ClearCacheCommand", "DropTable", "DropView", "TruncateTable", "UncacheTable")

  private val PureClasses = Set(
    "java.lang.Math", "java.lang.StrictMath", "java.lang.String", "java.lang.Integer", "java.lang.Long",
    "java.lang.Double", "java.lang.Boolean", "java.util.UUID", "java.util.Objects", "java.net.URLDecoder",
    "java.net.URLEncoder")

  /** The analyzer loads the class that `reflect` names, and evaluates some calls, so they are stopped as they are built. */
  def install(spark: Compat.Session): Unit = {
    val registry = spark.sessionState.functionRegistry
    for (id <- registry.listFunction(); info <- registry.lookupFunction(id) if String.valueOf(info.getClassName).contains("Reflect")) {
      val build = registry.lookupFunctionBuilder(id).get
      val guarded: FunctionBuilder = args => { val call = build(args); checkCalls(call); call }
      registry.registerFunction(id, info, guarded)
    }
  }

  def analyze(spark: Compat.Session, parsed: LogicalPlan): LogicalPlan = {
    checkParsed(parsed)
    val analyzed = Tracer.analyzing(spark.sessionState.analyzer.executeAndCheck(parsed, new QueryPlanningTracker))
    admit(Variables.readOncePerGroup(Functions.unlabelled(spark, analyzed)))
  }

  /** For a plan that is analyzed already, as a DataFrame's is. */
  def admit(analyzed: LogicalPlan): LogicalPlan = {
    for (node <- nodes(analyzed)) {
      if (isCommand(node) || node.isInstanceOf[ScriptTransformation]) refuse(node)
      node.expressions.foreach(checkCalls)
    }
    analyzed
  }

  /** Executes one of the statements that make a case's scratch tables, views and functions. */
  def define(spark: Compat.Session, statement: String): Unit = {
    val parsed = spark.sessionState.sqlParser.parsePlan(statement)
    parsed match {
      case view: org.apache.spark.sql.execution.command.CreateViewCommand => checkParsed(view.plan)
      case insert if isInsert(insert) && !insert.isInstanceOf[InsertIntoDir] => checkParsed(insert.children.last)
      case table: CreateTable if table.tableSpec.location.isEmpty && table.tableSpec.provider.exists(Formats) =>
      case view: CreateTempViewUsing if Formats(view.provider) && view.options.keySet == Set("path") && isScratchFolder(view.options("path")) =>
      case Functions.Definition(_, query) => checkParsed(spark.sessionState.sqlParser.parsePlan(query))
      case command if TableCommands(command.nodeName) =>
      case other => refuse(other)
    }
    val warehouse = spark.sharedState.externalCatalog.getDatabase("default").locationUri.getPath
    // The path is a glob, in a quoted string.
    def folder = warehouse.replaceAll("""[\[\]{}*?\\]""", """\\$0""").replaceAll("""['\\]""", """\\$0""")
    spark.sql(if (parsed.isInstanceOf[CreateTempViewUsing]) statement.replace(s"'$Warehouse/", s"'$folder/") else statement).collect()
    for ((name, _) <- Functions.Definition.unapply(parsed)) Functions.remember(spark, name)
  }

  private def isScratchFolder(path: String): Boolean = path.startsWith(Warehouse) && path.stripPrefix(Warehouse).matches("/\\w+")

  def isInsert(node: LogicalPlan): Boolean = node.nodeName.matches("InsertInto.*|UnresolvedInsert")

  /** Whether it is a query by its form. `checkParsed` may still refuse it. */
  def isQuery(parsed: LogicalPlan): Boolean = nodes(parsed).forall {
    node => isHarmless(node) || Set("ScriptTransformation", "PlanWithUnresolvedIdentifier")(node.nodeName) && (node ne parsed)
  } || parsed.isInstanceOf[ScriptTransformation]

  private def checkParsed(parsed: LogicalPlan): Unit = nodes(parsed).filterNot(isHarmless).foreach(refuse)

  // A node of another package comes from a parser that the user loaded.
  private def isHarmless(node: LogicalPlan): Boolean =
    !isCommand(node) && (QueryNodes(node.getClass.getSimpleName) || !node.getClass.getName.startsWith("org.apache.spark."))

  private def isCommand(node: LogicalPlan): Boolean =
    node.isInstanceOf[Command] || node.isInstanceOf[ParsedStatement] || isInsert(node)

  private def refuse(node: LogicalPlan): Nothing = throw new Refused(node match {
    case _: ScriptTransformation => "TRANSFORM runs a program"
    case _ if node.nodeName == "PlanWithUnresolvedIdentifier" => "it names a table or function through IDENTIFIER()"
    case _ => s"${node.nodeName} is not a query"
  })

  private def nodes(plan: LogicalPlan): Seq[LogicalPlan] = plan.collect { case node => node }.flatMap { node =>
    val definitions = node match {
      case cte: UnresolvedWith => cte.innerChildren
      case _ => Nil
    }
    val subqueries = node.expressions.flatMap(_.collect { case subquery: PlanExpression[_] => subquery.plan })
    node +: (definitions ++ subqueries).collect { case inner: LogicalPlan => nodes(inner) }.flatten
  }

  private def checkCalls(root: Expression): Unit = root.foreach {
    case call: CallMethodViaReflection =>
      val names = call.children.take(2).map(name => if (name.foldable) String.valueOf(name.eval()) else "?")
      // Integer.getInteger and its like read the system's properties.
      if (!names.headOption.exists(PureClasses) || names.exists(name => name == "?" || name.matches("get(Integer|Long|Boolean)"))) {
        throw new Refused(s"it calls ${names.mkString(".")}, which may have side effects")
      }
    case attempt: RuntimeReplaceable if attempt.nodeName == "TryReflect" => checkCalls(attempt.replacement)
    case _ =>
  }
}
