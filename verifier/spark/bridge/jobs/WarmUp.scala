package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.SparkSession

/** A JVM's first real job takes seconds to load its classes. This runs one on a spare core, and drops its result. */
object WarmUp {
  private var job: Option[Thread] = None
  private var isWarm = false

  /** Says whether it began one. */
  def start(request: JsonNode): Boolean = !isWarm && {
    isWarm = true
    val open = Sessions.enter(request)
    // Two threads that initialize Catalyst's classes at once could each wait for the other.
    open.spark.sql("SELECT 1 + 1").queryExecution.executedPlan
    job = Some(new Thread(() => Errors.attempt {
      SparkSession.setActiveSession(open.spark)
      ScratchTables.make(open, Json.items(request.get("statements")))
      open.spark.sql(request.get("sql").asText).collect()
    }))
    job.foreach(_.start())
    true
  }

  /** ICU takes seconds to read its data, and needs none of Catalyst's classes. */
  def collations(): Boolean = {
    new Thread(() => Errors.attempt(Compat.loadCollations())).start()
    true
  }

  /** Before any other real job, which would share its tables. */
  def await(): Unit = {
    isWarm = true
    job.foreach(_.join())
  }
}
