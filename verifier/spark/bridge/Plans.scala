package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Subquery}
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
    def executable: LogicalPlan = Draws.Count(plan.fold(throw _, if (optimized) identity else open.tracer.lower))
  }

  private val held = mutable.Map.empty[String, Held]
  private var lastAnalysis: (Seq[Any], LogicalPlan, Seq[Step]) = (Nil, null, Nil)

  /** Analyzes a query and, if asked, optimizes it. Step `i` is held as `name/i/before` and `name/i/after`. */
  def plan(request: JsonNode): Map[String, Any] = {
    val open = Sessions.enter(request)
    val name = request.get("name").asText
    val optimize = request.get("optimize").asBoolean
    def hold(key: String, plan: Either[Throwable, LogicalPlan], optimized: Boolean): Unit =
      held(key) = new Held(open, open.settings, plan, optimized)

    val (analyzed, early) = analyze(open, request)
    val (result, late) = if (optimize) Tracer.steps(open.tracer.execute(analyzed)) else (Right(analyzed), Nil)
    hold(name, result, optimize)

    val watched = Json.strings(request.get("watch")).toSet
    val steps = (early ++ late).filter(s => watched("*") || watched(s.rule)).flatMap(narrow(_, request))
    val trees = new Export
    def tree(plan: LogicalPlan) = if (request.get("trees").asBoolean) Some(trees.plan(plan)) else None
    val described = steps.zipWithIndex.map { case (step, i) =>
      hold(s"$name/$i/before", Right(step.before), optimized = false)
      hold(s"$name/$i/after", step.after, optimized = false)
      Map("rule" -> step.rule, "nested" -> step.nested, "before" -> tree(step.before),
        "after" -> step.after.toOption.flatMap(tree), "error" -> step.after.left.toOption.map(Errors.describe(_)))
    }
    Map("steps" -> described, "tree" -> (if (optimize) None else tree(analyzed)), "trees" -> trees.result,
      "columns" -> columns(analyzed.output), "digest" -> result.fold(_ => 0, digest(open, _, optimize)))
  }

  private def digest(open: Sessions.Open, plan: LogicalPlan, optimized: Boolean): Int =
    if (!optimized) 0
    else Errors.attempt(Shape.of(if (open.hasPhysicalHooks) QueryExecution.prepareExecutedPlan(open.spark, plan) else plan))
      .getOrElse(0)

  /** Cuts a step down to the part that is on trial, where the request names a function to do so. */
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
    val irrelevant = if (open.changesAnalysis) "spark.sql.optimizer.excludedRules" else "spark.sql.optimizer."
    val key = Seq(open, open.defined, request.get("sql"), request.get("frame"), open.settings.filterNot(_._1.startsWith(irrelevant)))
    if (lastAnalysis._1 != key) {
      val (analyzed, steps) = Tracer.steps(Ordinary.analyze(open.spark, request))
      lastAnalysis = (key, analyzed.fold(throw _, identity), steps)
    }
    (lastAnalysis._2, lastAnalysis._3)
  }

  def columns(output: Seq[Attribute]): Seq[Seq[Any]] = output.map(a => Seq(a.name, Values.typeOf(a.dataType)))

  def tree(request: JsonNode): Map[String, Any] = {
    val trees = new Export
    val plans = Json.strings(request.get("names")).map(held(_).plan.toOption)
    Map("roots" -> plans.map(_.map(trees.plan)), "trees" -> trees.result)
  }

  def forget(request: JsonNode): Int = {
    val prefix = request.get("name").asText + "/"
    held --= held.keys.filter(_.startsWith(prefix)).toList
    held.size
  }

  /** Runs each plan on each database. An error spoils only the database that it came from. */
  def run(request: JsonNode): Seq[Map[String, Any]] = {
    val schemas = Slots.schemas(request.get("tables"))
    val databases = Json.items(request.get("databases")).map(Slots.database(_, schemas))
    // One step's plan after is the next one's plan before.
    val done = mutable.Map.empty[Seq[Any], Map[String, Any]]
    Json.items(request.get("runs")).map { spec =>
      val target = held(spec.get("plan").asText)
      val how = Seq("interpret", "eager", "lenient", "shuffle", "settings").map(spec.get)
      done.getOrElseUpdate(Seq(target.open, target.settings, target.optimized, target.plan.map(new Same(_))) ++ how, {
        Sessions.configure(target.open, target.settings ++ Json.pairs(spec.get("settings")))
        // Inside a task Spark would otherwise read its settings from the task's properties.
        SQLConf.withExistingConf(target.open.spark.sessionState.conf)(runOne(target, spec, databases))
      })
    }
  }

  /** By identity: Catalyst's own equality overlooks, for one, where a draw is written. */
  private class Same(val plan: LogicalPlan) {
    override def hashCode: Int = System.identityHashCode(plan)
    override def equals(other: Any): Boolean = other.asInstanceOf[Same].plan eq plan
  }

  private def runOne(target: Held, spec: JsonNode, databases: Seq[Slots.Database]): Map[String, Any] = {
    val plan = Errors.attempt {
      val executable = target.executable match {
        case subquery: Subquery => subquery.child
        case other => other
      }
      val eager = if (spec.get("eager").asBoolean) Freedoms.eager(executable) else executable
      val lenient = if (spec.get("lenient").asBoolean) Freedoms.lenient(eager) else eager
      if (spec.get("shuffle").asInt > 0) Freedoms.shuffled(lenient, spec.get("shuffle").asInt) else lenient
    }
    val direct = spec.get("interpret").asBoolean && plan.exists(Direct.supports)
    def build() = plan.flatMap(p => Errors.attempt(if (direct) new Direct(p) else physical(target.open, p)))
    var engine = build()
    val planned = engine.isRight
    // An error leaves keys behind in the builder of a map, where the next database would meet them.
    val keepsDebris = plan.exists(_.exists(_.expressions.exists(_.exists(e => e.stateful && e.deterministic || isMap(e)))))
    val output = plan.fold(_ => Nil, _.output)
    val outcomes = databases.map { database =>
      Slots.rows = database
      Draws.take()
      engine.flatMap(e => Errors.attempt(e.run())) match {
        case Right(rows) => outcome(rows, output)
        case Left(error) =>
          val otherwise = if (direct && planned) plan.flatMap(p => Errors.attempt(new Direct(p, lenient = true).run())).toOption else None
          if (keepsDebris && planned) engine = build()
          Map("error" -> Errors.describe(error), "otherwise" -> otherwise.map(write(_, output)))
      }
    }
    Map("outcomes" -> outcomes, "columns" -> columns(output), "planned" -> planned)
  }

  private def isMap(e: Expression): Boolean = Errors.attempt(e.dataType.isInstanceOf[MapType]).contains(true)

  // Spark's nested-loop join would be generated anew for each database. An extension may plan it otherwise.
  private def physical(open: Sessions.Open, plan: LogicalPlan): Engine = new Physical(open.spark, plan) match {
    case slow if slow.keepsResults && !open.hasPhysicalHooks && Direct.supports(plan) => new Direct(plan, generated = true)
    case engine => engine
  }

  def outcome(rows: Seq[InternalRow], output: Seq[Attribute]): Map[String, Any] =
    Map("rows" -> write(rows, output), "draws" -> Draws.take())

  private def write(rows: Seq[InternalRow], output: Seq[Attribute]): Seq[Seq[Any]] = {
    val types = output.map(_.dataType)
    rows.map(Values.writeRow(_, types))
  }
}
