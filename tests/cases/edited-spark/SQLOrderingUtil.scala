// A Spark that compares floats otherwise than the model says: NaN is equal to everything, not above it.
package org.apache.spark.sql.catalyst.util

object SQLOrderingUtil {
  def compareDoubles(left: Double, right: Double): Int = if (left < right) -1 else if (left > right) 1 else 0
  def compareFloats(left: Float, right: Float): Int = compareDoubles(left.toDouble, right.toDouble)
}
