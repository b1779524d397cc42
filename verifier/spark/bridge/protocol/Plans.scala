package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project, Subquery}
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.execution.QueryExecution
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.MapType

/** Plans that Python holds by name, from `plan` until `forget`. */
object Plans {
  private class Held(
      val open: Sessions.Open,
      val settings: Seq[(String, String)],
      val plan: Either[Throwable, LogicalPlan],
      val optimized: Boolean) {
    def executable: LogicalPlan = watched(if (optimized) identity else plan => open.tracer.lower(CommaJoins.filteredEarly(plan)))
    lazy val forReference: LogicalPlan = watched(if (optimized) identity else plan => CommaJoins.filteredEarly(Reference.bare(plan)))
    private def watched(prepare: LogicalPlan => LogicalPlan) = Sizes.capped(Nondeterminism.Count(plan.fold(throw _, prepare)))
  }

  private val PruneUnread = "spark.verifier.pruneUnread"

  private val held = mutable.Map.empty[String, Held]
  // By the scope of the plans that share them. Rules leave marks on a tree, so no later case may meet it.
  private val analyses = mutable.Map.empty[(String, Seq[Any]), (LogicalPlan, Seq[Step])]

  /** Analyzes a query and, if asked, optimizes it. Step `i` is held as `name/i/before` and `name/i/after`. */
  def plan(request: JsonNode): Map[String, Any] = {
    val open = Sessions.enter(request)
    val (planned, branches) = Branches.during(Json.strings(request.get("cover"))) {
      val (analyzed, early) = Errors.unlessAboutSql(analyze(open, request))
      Errors.inBridge(optimizeAndHold(open, request, analyzed, early))
    }
    planned + ("branches" -> branches)
  }

  private def optimizeAndHold(open: Sessions.Open, request: JsonNode, analyzed: LogicalPlan, early: Seq[Step]): Map[String, Any] = {
    val name = request.get("name").asText
    val optimize = request.get("optimize").asBoolean
    val detailed = request.get("trees").asBoolean
    def hold(key: String, plan: Either[Throwable, LogicalPlan], optimized: Boolean): Unit =
      held(key) = new Held(open, open.settings, plan, optimized)

    val (result, late) = if (optimize) Tracer.steps(open.tracer.execute(analyzed.clone())) else (Right(analyzed), Nil)
    hold(name, result, optimize)

    val names = Json.strings(request.get("watch")).toSet
    def watched(steps: Seq[Step]) = steps.filter(step => names("*") || names(step.rule))
    val validated = if (detailed) watched(late).map(open.tracer.validate) else watched(late)
    val steps = (watched(early) ++ validated).flatMap(narrow(_, request))
    val trees = new Export
    def tree(plan: LogicalPlan) = if (detailed) unlessBroken(plan)(trees.plan(plan, None)) else None
    val described = steps.zipWithIndex.map { case (step, i) =>
      hold(s"$name/$i/before", Right(step.before), optimized = false)
      hold(s"$name/$i/after", step.after, optimized = false)
      Map("rule" -> step.rule, "nested" -> step.nested, "before" -> tree(step.before),
        "after" -> step.after.toOption.flatMap(tree), "error" -> step.after.left.toOption.map(Errors.describe),
        "invalid" -> step.invalid)
    }
    Map("steps" -> described, "tree" -> (if (optimize) None else tree(analyzed)), "trees" -> trees.result,
      "columns" -> columns(analyzed.output), "digest" -> result.fold(_ => 0, digest(open, _, optimize)),
      "outline" -> result.fold(_ => 0, Shape.outline), "hooks" -> (if (request.get("hooks").asBoolean) Hooks.likelyToChange(open, analyzed) else Nil))
  }

  /** A rule can leave a node that cannot even name its columns. That is the rule's fault, which validation reports. */
  private def unlessBroken[T](plan: LogicalPlan)(exported: => T): Option[T] = Errors.attempt(exported) match {
    case Left(_) if Errors.attempt(plan.collectWithSubqueries { case node => node.output }).isLeft => None
    case result => result.fold(throw _, Some(_))
  }

  private def digest(open: Sessions.Open, plan: LogicalPlan, optimized: Boolean): Int =
    if (!optimized) 0
    else Errors.attempt(Shape.of(if (open.hasPhysicalHooks) QueryExecution.prepareExecutedPlan(open.spark, plan) else plan))
      .getOrElse(0)

  /** Cuts a step down to the part that is under check, where the request names a function to do so. */
  private def narrow(step: Step, request: JsonNode): Option[Step] =
    (Option(request.get("narrow").get(step.rule)), step.after) match {
      case (Some(function), Right(after)) =>
        val part = Sessions.instantiate(function.asText, null)
          .asInstanceOf[(LogicalPlan, LogicalPlan) => LogicalPlan](step.before, after)
        if (part.fastEquals(step.before)) None else Some(step.copy(after = Right(part)))
      case _ => Some(step)
    }

  private def analyze(open: Sessions.Open, request: JsonNode): (LogicalPlan, Seq[Step]) = {
    Slots.define(open, request)
    // Spark's rules mark the nodes on which they had no effect, and skip those from then on.
    // So a tree cannot be used again under another value of a setting that Spark knows.
    def isIrrelevant(setting: String) = setting == "spark.sql.optimizer.excludedRules" ||
      setting.startsWith("spark.sql.optimizer.") && !open.changesAnalysis && !SQLConf.get.isModifiable(setting)
    val key = Seq(open, open.defined, request.get("sql"), request.get("frame"), open.settings.filterNot(pair => isIrrelevant(pair._1)))
    val scope = request.get("name").asText.takeWhile(_ != '/') + "/"
    // An extension's analysis rule takes its branches only if it is run.
    if (open.changesAnalysis && request.get("cover").size > 0) analyses -= scope -> key
    analyses.getOrElseUpdate(scope -> key, {
      val (analyzed, steps) = Tracer.steps(EndToEnd.analyze(open.spark, request))
      val prune = SQLConf.get.getConfString(PruneUnread, "false").toBoolean
      (analyzed.fold(throw _, if (prune) new Unread().prune else identity), steps)
    })
  }

  def columns(output: Seq[Attribute]): Seq[Seq[Any]] = output.map(a => Seq(a.name, Values.typeOf(a.dataType)))

  /** Each column's name, its type with CHAR and VARCHAR, and whether Spark made the name up. */
  def result(request: JsonNode): Seq[Seq[Any]] = held(request.get("name").asText).plan.fold(throw _, _.output).map { column =>
    val declared = CharVarcharUtils.getRawType(column.metadata).getOrElse(column.dataType)
    Seq(column.name, Values.typeOf(declared), column.metadata.contains("__autoGeneratedAlias"))
  }

  def tree(request: JsonNode): Map[String, Any] = {
    val trees = new Export
    val roots = Json.strings(request.get("names")).map { name =>
      val target = held(name)
      // Constants are folded under the plan's own settings.
      Sessions.configure(target.open, target.settings)
      target.plan.toOption.flatMap(plan => unlessBroken(plan)(trees.plan(plan, Option(request.get("contexts").get(name)).map(_.asText))))
    }
    Map("roots" -> roots, "trees" -> trees.result)
  }

  /** Holds the plan's simplified form as `as`, and says whether that spares something which may raise. */
  def simplify(request: JsonNode): Boolean = {
    val target = held(request.get("name").asText)
    Sessions.configure(target.open, target.settings)
    val simple = target.plan.toOption.flatMap(Simplified.of)
    held(request.get("as").asText) = new Held(target.open, target.settings, target.plan.map(simple.getOrElse(_)), optimized = false)
    simple.nonEmpty
  }

  def forget(request: JsonNode): Int = {
    val prefix = request.get("name").asText + "/"
    held --= held.keys.filter(_.startsWith(prefix)).toList
    analyses --= analyses.keys.filter(_._1 == prefix).toList
    held.size
  }

  /** Runs each plan on each database. An error spoils only the database that it came from. */
  def run(request: JsonNode): Seq[Map[String, Any]] = {
    val schemas = Slots.schemas(request.get("tables"))
    val databases = Json.items(request.get("databases")).map(Slots.database(_, schemas))
    // One step's plan after is the next one's plan before.
    val done = mutable.Map.empty[Seq[Any], Map[String, Any]]
    val runs = Json.items(request.get("runs")).map { spec =>
      val target = held(spec.get("plan").asText)
      val how = Seq("interpret", "eager", "lenient", "unlimited", "shuffle", "spread", "reference", "stride", "settings").map(spec.get)
      done.getOrElseUpdate(Seq(target.open, target.settings, target.optimized, target.plan.map(new Same(_))) ++ how, {
        Sessions.configure(target.open, target.settings ++ Json.pairs(spec.get("settings")))
        // Inside a task Spark would otherwise read its settings from the task's properties.
        SQLConf.withExistingConf(target.open.spark.sessionState.conf)(runOne(target, spec, databases))
      })
    }
    runs.take(1) ++ runs.drop(1).map(withoutRepeats(_, runs.head))
  }

  /** Most outcomes are those of the first run. Each such is left out, and Python then need not compare it. */
  def withoutRepeats(run: Map[String, Any], first: Map[String, Any]): Map[String, Any] =
    if (run("columns") != first("columns")) run else {
      val pairs = run("outcomes").asInstanceOf[Seq[Any]].zip(first("outcomes").asInstanceOf[Seq[Any]])
      run + ("outcomes" -> pairs.map { case (own, firsts) => if (own == firsts) null else own })
    }

  /** For two plans that each are a select list over one table. */
  def compareColumns(request: JsonNode): Seq[Map[String, Any]] = {
    val Seq(expected, actual) = Seq("expected", "actual").map(side => held(request.get(side).asText))
    Sessions.configure(actual.open, actual.settings)
    val Seq(rows) = Slots.database(request.get("database"), Slots.schemas(request.get("tables"))).values.toList
    Columns.compare(expected.executable, actual.executable, rows)
  }

  /** For an analyzed select list: the branches that each column takes, optimized by itself. */
  def columnBranches(request: JsonNode): Seq[String] = {
    val open = Sessions.enter(request)
    held(request.get("name").asText).plan.toOption.toSeq.collect { case Project(columns, child) =>
      columns.map { column =>
        Branches.during(Json.strings(request.get("cover")))(Tracer.steps(open.tracer.execute(Project(Seq(column), child).clone())))._2
      }
    }.flatten
  }

  /** Where the smallest expression that a step took away is written: its first and its last character. */
  def rewritten(request: JsonNode): Option[Seq[Int]] = {
    def nodes(side: String) = held(request.get(side).asText).plan.toOption.toSeq
      .flatMap(_.collectWithSubqueries { case node => node.expressions }).flatten.flatMap(_.collect { case e => e })
    val kept = nodes("after").toSet
    val places = for (e <- nodes("before") if !kept(e) && e.children.nonEmpty; start <- e.origin.startIndex; stop <- e.origin.stopIndex)
      yield Seq(start, stop)
    places.sortBy(place => place(1) - place(0)).headOption
  }

  /** By identity: Catalyst's own equality overlooks, for one, where a nondeterministic call is written. */
  private class Same(val plan: LogicalPlan) {
    override def hashCode: Int = System.identityHashCode(plan)
    override def equals(other: Any): Boolean = other.asInstanceOf[Same].plan eq plan
  }

  private def runOne(target: Held, spec: JsonNode, databases: Seq[Slots.Database]): Map[String, Any] = {
    val (byReference, stride) = (spec.get("reference").asBoolean, spec.get("stride").asInt)
    val plan = Errors.attempt {
      val executable = (if (byReference) target.forReference else target.executable) match {
        case subquery: Subquery => subquery.child
        case other => other
      }
      val eager = if (spec.get("eager").asBoolean) Freedoms.eager(executable) else executable
      val lenient = if (spec.get("lenient").asBoolean) Freedoms.lenient(eager) else eager
      val unlimited = if (spec.get("unlimited").asBoolean) Freedoms.unlimited(lenient) else lenient
      val spread = if (spec.get("spread").asBoolean) Freedoms.spread(unlimited) else unlimited
      spread.output // Throws for a broken plan.
      if (spec.get("shuffle").asInt != 0) Freedoms.shuffled(spread, spec.get("shuffle").asInt) else spread
    }
    val direct = spec.get("interpret").asBoolean && plan.exists(Direct.supports)
    def build() = plan.flatMap(p => Errors.attempt(if (direct) new Direct(p) else if (byReference) new Reference(p) else physical(target.open, p)))
    var engine = build()
    val planned = engine.isRight
    // An error leaves keys behind in the builder of a map, where the next database would meet them.
    val keepsDebris = plan.exists(_.exists(_.expressions.exists(_.exists(e => e.stateful && e.deterministic || isMap(e)))))
    val output = plan.fold(_ => Nil, _.output)
    // The crashes that a real job has too.
    val sparksOwn = mutable.Set.empty[String]
    def runOn(database: Slots.Database, position: Int): Map[String, Any] = {
      Slots.rows = database
      Nondeterminism.take()
      Slots.position = position
      val result = engine.flatMap(e => Errors.attempt(e.run())).left.flatMap {
        case crash if engine.exists(_.isInstanceOf[Physical]) && Errors.mayBeOfFastPath(crash) && !sparksOwn(Errors.name(crash)) =>
          Nondeterminism.take()
          val scheduled = plan.flatMap(p => Errors.attempt(new Scheduled(target.open.spark, p).run()))
          if (scheduled.left.exists(Errors.name(_) == Errors.name(crash))) { sparksOwn += Errors.name(crash); Left(crash) } else scheduled
        case error => Left(error)
      }
      result match {
        case Right(rows) => outcome(rows, output)
        case Left(error) =>
          val otherwise = if (direct && planned) plan.flatMap(p => Errors.attempt(new Direct(p, lenient = true).run())).toOption else None
          if (keepsDebris && planned) engine = build()
          Map("error" -> Errors.describe(error), "otherwise" -> otherwise.map(write(_, output)))
      }
    }
    val outcomes = for ((database, position) <- databases.zipWithIndex) yield
      if (position == 0 || (databases.size - 1 - position) % stride == 0) runOn(database, position) else null
    Map("outcomes" -> outcomes, "columns" -> columns(output), "planned" -> planned)
  }

  private def isMap(e: Expression): Boolean = Errors.attempt(e.dataType.isInstanceOf[MapType]).contains(true)

  // Spark's nested-loop join would be generated anew for each database. An extension may plan it otherwise.
  private def physical(open: Sessions.Open, plan: LogicalPlan): Engine = new Physical(open.spark, plan) match {
    case slow if slow.keepsResults && !open.hasPhysicalHooks && Direct.supports(plan) => new Direct(plan, generated = true)
    case engine => engine
  }

  def outcome(rows: Seq[InternalRow], output: Seq[Attribute]): Map[String, Any] = {
    val (reached, evaluations) = Nondeterminism.take().partition(_._1.startsWith(Nondeterminism.RowsReaching))
    Map("rows" -> write(rows, output), "evaluations" -> evaluations, "reached" -> reached)
  }

  private def write(rows: Seq[InternalRow], output: Seq[Attribute]): Seq[Seq[Any]] = {
    val types = output.map(_.dataType)
    rows.map(Values.writeRow(_, types))
  }
}
