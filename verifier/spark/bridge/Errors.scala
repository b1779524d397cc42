package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.AnalysisException
import org.apache.spark.util.Utils

object Errors {
  private val Wrappers = Seq("FAILED_READ_FILE", "_LEGACY_ERROR_TEMP_2095", "TASK_")

  /** Spark's error class where there is one, looking through the scheduler's wrappers. */
  def describe(error: Throwable, withTrace: Boolean = false): Map[String, Any] = {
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
      "rejected" -> cause.isInstanceOf[AnalysisException],
      "trace" -> (if (withTrace) Utils.exceptionString(error).take(6000) else ""))
  }

  /** A rule or an expression on trial may throw anything, a stack overflow included. */
  def attempt[T](body: => T): Either[Throwable, T] =
    try Right(body) catch { case error: Throwable => Left(error) }
}
