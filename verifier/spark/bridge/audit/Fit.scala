package org.apache.spark.sql.catalyst.verifier

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator
import org.apache.spark.sql.catalyst.util.{ArrayData, MapData}
import org.apache.spark.sql.types._

/** Whether a value is one that its type allows. A NULL column is left to the question of `nullable`. */
object Fit {
  def misfit(rows: Seq[InternalRow], output: Seq[Attribute]): Option[String] =
    first(rows)(row => first(output.indices)(i => misfit(row.get(i, output(i).dataType), output(i).dataType)))

  private def first[T](items: Seq[T])(complaint: T => Option[String]): Option[String] =
    items.iterator.map(complaint).collectFirst { case Some(text) => text }

  private def misfit(value: Any, dataType: DataType): Option[String] = (value, dataType) match {
    case (null, _) => None
    case (_, udt: UserDefinedType[_]) => misfit(value, udt.sqlType)
    case (number: Decimal, t: DecimalType) =>
      val digits = number.toJavaBigDecimal
      if (digits.signum != 0 && digits.precision - digits.scale > t.precision - t.scale) Some(s"has too many digits for ${t.sql}")
      else if (digits.signum != 0 && digits.scale != t.scale) Some(s"has another scale than ${t.sql}")
      else None
    case (array: ArrayData, t: ArrayType) => elements(array, t.elementType, t.containsNull, "a NULL element, though containsNull is false")
    case (map: MapData, t: MapType) =>
      elements(map.keyArray, t.keyType, mayBeNull = false, "a NULL key")
        .orElse(elements(map.valueArray, t.valueType, t.valueContainsNull, "a NULL value, though valueContainsNull is false"))
    case (row: InternalRow, t: StructType) if row.numFields != t.size => Some(s"has ${row.numFields} fields, where its type has ${t.size}")
    case (row: InternalRow, t: StructType) => first(t.indices) { i =>
      if (!row.isNullAt(i)) misfit(row.get(i, t(i).dataType), t(i).dataType)
      else if (t(i).nullable) None else Some(s"holds a NULL in the field ${t(i).name}, which is not nullable")
    }
    case _ if Boxes.getOrElse(CodeGenerator.javaClass(dataType), CodeGenerator.javaClass(dataType)).isInstance(value) => None
    case _ => Some(s"is a ${value.getClass.getName}, which is not how Spark holds ${dataType.sql}")
  }

  private def elements(array: ArrayData, t: DataType, mayBeNull: Boolean, what: String): Option[String] =
    first(0 until array.numElements) { i =>
      if (!array.isNullAt(i)) misfit(array.get(i, t), t) else if (mayBeNull) None else Some(s"holds $what")
    }

  private val Boxes: Map[Class[_], Class[_]] = Map(
    classOf[Boolean] -> classOf[java.lang.Boolean], classOf[Byte] -> classOf[java.lang.Byte], classOf[Short] -> classOf[java.lang.Short],
    classOf[Int] -> classOf[Integer], classOf[Long] -> classOf[java.lang.Long], classOf[Float] -> classOf[java.lang.Float],
    classOf[Double] -> classOf[java.lang.Double])
}
