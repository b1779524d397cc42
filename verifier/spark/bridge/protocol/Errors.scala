package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.AnalysisException
import org.apache.spark.util.Utils

/** Analysis threw. `rule` is the extension's rule that did, if one did. */
class AnalysisFailure(cause: Throwable, val rule: Option[String]) extends RuntimeException(cause)

/** The bridge's own work on a query that Spark accepted threw. */
class BridgeFailure(cause: Throwable) extends RuntimeException(cause)

object Errors {
  private val Expressions = "org.apache.spark.sql.catalyst.expressions."
  private val Wrappers = Seq("FAILED_READ_FILE", "_LEGACY_ERROR_TEMP_2095", "TASK_")

  /** Spark's error class where there is one, looking through the scheduler's wrappers. */
  def describe(error: Throwable): Map[String, Any] = {
    val chain = Iterator.iterate(error)(_.getCause).takeWhile(_ != null).take(20).toList
    val named = chain.collectFirst {
      case e: Refused => ("REFUSED", e: Throwable)
      case e: TooLarge => ("TOO_LARGE", e: Throwable)
      case e: SparkThrowable
          if e.getErrorClass != null && !Wrappers.exists(e.getErrorClass.startsWith) =>
        (e.getErrorClass, e: Throwable)
    }
    val (name, cause) = named.getOrElse((chain.last.getClass.getName, chain.last))
    val message = cause match {
      case e: AnalysisException if e.getClass.getSimpleName != "ParseException" =>
        e.getSimpleMessage
      case e => String.valueOf(e.getMessage)
    }
    Map(
      "name" -> name,
      "message" -> message.take(2000),
      "site" -> (if (named.isEmpty) chain.reverse.flatMap(site).headOption else None),
      "thrower" -> thrower(chain.last))
  }

  /** For a request that failed as a whole. */
  def describeFailure(error: Throwable): Map[String, Any] = {
    val (stage, rule) = error match {
      case failure: AnalysisFailure if isVerdictOnSql(failure.getCause) => ("sql", failure.rule)
      case failure: AnalysisFailure => ("analyzer", failure.rule)
      case _: BridgeFailure => ("bridge", None)
      case _: StatementFailure => ("statement", None)
      case _ => ("sql", None)
    }
    describe(error) ++ Map("stage" -> stage, "rule" -> rule, "trace" -> Utils.exceptionString(error).take(6000))
  }

  private def isVerdictOnSql(error: Throwable): Boolean = error match {
    case e: SparkThrowable if e.getErrorClass != null => !e.getErrorClass.startsWith("INTERNAL_ERROR")
    case _ => error.isInstanceOf[AnalysisException] || error.isInstanceOf[StackOverflowError]
  }

  def name(error: Throwable): String = describe(error)("name").toString

  /** Whether it may come of running a physical plan with no scheduler, which an operator need not allow. */
  def mayBeOfFastPath(error: Throwable): Boolean =
    describe(error)("site") == None && name(error).matches("INTERNAL_ERROR.*|.*[a-z].*")

  private val Platform = "(java|javax|jdk|sun|com\\.sun|scala)\\..*"
  /** These run any expression, so they tell no cause from another. */
  private val Dispatchers = ".*(codegen|GeneratedClass|aryExpression|Projection|\\.objects\\.).*"

  /** The method of one of Spark's expressions, or of its helper, that threw or called the platform code that did. */
  private def site(error: Throwable): Option[String] =
    error.getStackTrace.find(!_.getClassName.matches(Platform)).collect {
      case frame if frame.getClassName.startsWith(Expressions) && !frame.getClassName.matches(Dispatchers) =>
        s"${frame.getClassName.split('.').last.stripSuffix("$")}.${frame.getMethodName}"
    }

  /** The innermost method that is not the platform's, wherever it is, unless it is one that runs any expression. */
  private def thrower(error: Throwable): Option[String] = error.getStackTrace.find(!_.getClassName.matches(Platform))
    .filterNot(_.getClassName.matches(Dispatchers)).map(frame => s"${frame.getClassName.stripSuffix("$")}.${frame.getMethodName}")

  /** Around work that is part Spark's and part the bridge's. */
  def unlessAboutSql[T](body: => T): T = attempt(body).fold({
    case error if error.isInstanceOf[AnalysisFailure] || isVerdictOnSql(error) => throw error
    case error => throw new BridgeFailure(error)
  }, identity)

  def inBridge[T](body: => T): T = attempt(body).fold(error => throw new BridgeFailure(error), identity)

  /** A rule or an expression under check may throw anything, a stack overflow included. */
  def attempt[T](body: => T): Either[Throwable, T] =
    try Right(body) catch { case error: Throwable => Left(error) }
}
