package org.apache.spark.sql.catalyst.verifier

import java.util.concurrent.{Executors, TimeUnit}

import org.apache.spark.SparkContext

class JobHangs extends RuntimeException("The query waits for a stage, and none is running")

/** Ends a query that hangs. Otherwise the JVM would have to go, and with it all that is known of the case. */
object Watchdog {
  private val Seconds = 4
  private val IdleMillis = 200
  private val timer = Executors.newSingleThreadScheduledExecutor()

  private def cpuMillis: Long = ProcessHandle.current.info.totalCpuDuration.map[Long](_.toMillis).orElse(System.nanoTime)

  def watching[T](context: SparkContext)(body: => T): T = {
    val runner = Thread.currentThread
    var (spent, running, hangs) = (cpuMillis, true, false)
    val look: Runnable = () => synchronized {
      val earlier = spent
      spent = cpuMillis
      if (running && spent - earlier < IdleMillis && context.statusTracker.getActiveJobIds.isEmpty) {
        hangs = true
        runner.interrupt()
      }
    }
    val watch = timer.scheduleWithFixedDelay(look, Seconds, Seconds, TimeUnit.SECONDS)
    val result = Errors.attempt(body)
    synchronized { running = false }
    watch.cancel(false)
    Thread.interrupted()
    result.fold(error => throw (if (hangs) new JobHangs else error), identity)
  }
}
