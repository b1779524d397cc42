package org.apache.spark.sql.catalyst.verifier

import java.util.Locale

import scala.collection.mutable
import scala.reflect.ClassTag

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.FunctionIdentifier
import org.apache.spark.sql.catalyst.analysis.FunctionRegistryBase
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.util.Utils

/** SparkSessions for each set of extensions, all on one local SparkContext. */
object Sessions {
  final class Open(val spark: Compat.Session, val hooks: Seq[Hook]) {
    val tracer = new Tracer(spark)
    val changesAnalysis: Boolean = hooks.exists(hook => !Hooks.InOptimizer(hook.method))
    val hasPhysicalHooks: Boolean = hooks.exists(hook => Hooks.InPlanner(hook.method))
    var settings: Seq[(String, String)] = Nil
    var defined: String = ""
  }

  private val Warehouse = "spark.sql.warehouse.dir"
  private val Extensions = "spark.sql.extensions"
  private var context: SparkContext = _
  private var defaults: Map[String, String] = Map.empty
  private var configuredExtensions: Seq[String] = Nil
  private val opened = mutable.Map.empty[String, Open]

  def start(request: JsonNode): Map[String, Any] = {
    defaults = Json.pairs(request.get("settings")).toMap ++ Guard.Fixed
    context = new SparkContext(new SparkConf(false).setAll(defaults)) {
      // To check a closure, Spark reads its class from the jar and serializes it. That was half the time of a small job.
      // The scheduler still refuses a task that it cannot serialize.
      override private[spark] def clean[F <: AnyRef](f: F, checkSerializable: Boolean): F = f
    }
    // Spark would load these into every session, even the one that gives the right answer. A plugin may have added some.
    configuredExtensions = context.conf.get(Extensions, "").split(",").toSeq.map(_.trim).filter(_.nonEmpty)
    context.conf.remove(Extensions)
    ScratchFileSystem.dropUnusedDefaults(context.hadoopConfiguration)
    // Each RDD would otherwise search the stack for where it was made.
    Seq("callSite.short", "callSite.long").foreach(context.setLocalProperty(_, "verifier"))
    Map("version" -> context.version)
  }

  def extensionsInSettings: Seq[String] = configuredExtensions

  /** The session that the request's `setup` names, made active and with just its settings. */
  def enter(request: JsonNode): Open = {
    val setup = request.get("setup")
    // Real jobs have sessions of their own, or a name that a later case does not define would find their tables.
    val key = Seq("extensions", "rules", "inert").map(setup.get).mkString + request.has("statements")
    val open = opened.getOrElseUpdate(key, create(setup))
    configure(open, Json.pairs(setup.get("settings")))
    open
  }

  def configure(open: Open, settings: Seq[(String, String)]): Unit = {
    SparkSession.setActiveSession(open.spark)
    if (open.settings != settings) {
      val conf: SQLConf = open.spark.sessionState.conf
      for ((key, _) <- open.settings) defaults.get(key) match {
        case Some(value) => conf.setConfString(key, value)
        case None => conf.unsetConf(key)
      }
      open.settings = settings
      try settings.foreach { case (key, value) => conf.setConfString(key, Guard.Fixed.getOrElse(key, value)) } catch {
        case error: Exception => configure(open, Nil); throw error
      }
    }
  }

  private def create(setup: JsonNode): Open = {
    SparkSession.clearActiveSession()
    SparkSession.clearDefaultSession()
    var hooksIn: SparkSession => Seq[Hook] = null
    // Each session has a catalog of its own, so it needs a warehouse of its own.
    context.conf.set(Warehouse, s"${defaults(Warehouse)}/${opened.size}")
    val spark = Compat.newSession(context, extensions => {
      for (name <- Json.strings(setup.get("extensions"))) {
        instantiate(name, null).asInstanceOf[SparkSessionExtensions => Unit](extensions)
      }
      Json.strings(setup.get("rules")).foreach(inject(extensions, _))
      hooksIn = Hooks.install(extensions, setup.get("inert").asBoolean)
    })
    spark.sharedState.externalCatalog  // Reads the warehouse setting now, before the next session changes it.
    Guard.install(spark)
    spark.experimental.extraStrategies = Seq(Slots.Strategy, Freedoms.Strategy)
    new Open(spark, hooksIn(spark))
  }

  /** A bare rule goes into the optimizer, and a bare expression into the registry. */
  private def inject(extensions: SparkSessionExtensions, name: String): Unit =
    Errors.attempt(Utils.classForName[Expression](name)).toOption.filter(classOf[Expression].isAssignableFrom) match {
      case Some(expression) =>
        val function = expression.getSimpleName.replaceAll("(?<=[a-z0-9])(?=[A-Z])", "_").toLowerCase(Locale.ROOT)
        val (info, builder) = FunctionRegistryBase.build[Expression](function, None)(ClassTag(expression))
        extensions.injectFunction((FunctionIdentifier(function), info, builder))
      case None => extensions.injectOptimizerRule(instantiate(name, _).asInstanceOf[Rule[LogicalPlan]])
    }

  /** An `object`, or a class whose constructor takes nothing or the session. */
  def instantiate(name: String, session: SparkSession): Any =
    Errors.attempt(Utils.classForName[Any](name)).toOption.toSeq.flatMap(_.getConstructors).collectFirst {
      case c if c.getParameterCount == 0 => c.newInstance()
      case c if c.getParameterCount == 1 && c.getParameterTypes()(0).isInstance(session) =>
        c.newInstance(session)
    }.getOrElse(Utils.classForName[Any](name + "$").getField("MODULE$").get(null))
}
