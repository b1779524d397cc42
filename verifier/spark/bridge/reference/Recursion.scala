package org.apache.spark.sql.catalyst.verifier

import scala.collection.mutable

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** Recursive CTEs with UNION ALL. Spark 3.5 lacks their classes, so the fields are read by position. */
trait Recursion extends Operations {
  private lazy val lastLevels = mutable.Map.empty[Any, Rows]

  protected def compileLoop(loop: LogicalPlan): () => Rows = {
    val (id, limit, depth) = (loop.productElement(0), loop.productElement(4), loop.productElement(5))
    if (limit != None || depth != None) unsupported("a recursion with a limit")
    val Seq(anchor, step) = loop.children.map(compile)
    () => {
      var (level, all, levels) = (anchor().toVector, Vector.empty: Rows, 0)
      while (level.nonEmpty) {
        all ++= level
        levels += 1
        if (levels > Recursion.MostLevels || all.size > Recursion.MostRows) unsupported("so long a recursion")
        lastLevels(id) = level
        level = step().toVector
      }
      all
    }
  }

  protected def compileLastLevel(use: LogicalPlan): () => Rows = {
    val (id, readsAllLevels) = (use.productElement(0), use.productElement(2))
    if (readsAllLevels == true) unsupported("a recursion with UNION DISTINCT")
    () => lastLevels(id)
  }
}

object Recursion {
  private val MostLevels = 50
  private val MostRows = 10000
}
