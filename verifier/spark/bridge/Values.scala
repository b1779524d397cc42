package org.apache.spark.sql.catalyst.verifier

import java.util.HexFormat

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Cast, GenericInternalRow, Literal}
import org.apache.spark.sql.catalyst.util.{ArrayBasedMapData, ArrayData, GenericArrayData, MapData}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Values and types as JSON. Two values are identical exactly when their JSON is. */
object Values {
  private val hex = HexFormat.of()

  def typeOf(dataType: DataType): Map[String, Any] = dataType match {
    case d: DecimalType => Map("name" -> "decimal", "precision" -> d.precision, "scale" -> d.scale)
    case s: StringType => Map("name" -> "string", "collation" -> Compat.collation(s))
    case a: ArrayType => nested("array", Seq("" -> a.elementType))
    case m: MapType => nested("map", Seq("" -> m.keyType, "" -> m.valueType))
    case s: StructType => nested("struct", s.map(f => f.name -> f.dataType))
    case other => Map("name" -> other.catalogString)
  }

  private def nested(name: String, parts: Seq[(String, DataType)]): Map[String, Any] =
    Map("name" -> name, "labels" -> parts.map(_._1), "parts" -> parts.map(p => typeOf(p._2)))

  def write(value: Any, dataType: DataType): Any = (value, dataType) match {
    case (null, _) => null
    case (_, udt: UserDefinedType[_]) => write(value, udt.sqlType)
    case (_: Boolean | _: Byte | _: Short | _: Int | _: Long, _) => value
    case (f: Float, _) => f.toDouble.toString
    case (d: Double, _) => d.toString
    case (d: Decimal, t: DecimalType) =>
      val exact = d.toJavaBigDecimal.stripTrailingZeros
      exact.setScale(math.max(exact.scale, t.scale)).toPlainString
    case (s: UTF8String, _) =>
      val text = s.toString
      val valid = java.util.Arrays.equals(UTF8String.fromString(text).getBytes, s.getBytes)
      if (valid) text else Map("hex" -> hex.formatHex(s.getBytes))
    case (bytes: Array[Byte], _) => hex.formatHex(bytes)
    case (a: ArrayData, t: ArrayType) => elements(a, t.elementType)
    case (m: MapData, t: MapType) =>
      elements(m.keyArray, t.keyType).zip(elements(m.valueArray, t.valueType))
        .map(entry => Seq(entry._1, entry._2)).sortBy(Json.write)
    case (row: InternalRow, t: StructType) => writeRow(row, t.map(_.dataType))
    case _ => String.valueOf(Cast(Literal(value, dataType), StringType, Some("UTC")).eval())
  }

  def writeRow(row: InternalRow, types: Seq[DataType]): Seq[Any] = types.zipWithIndex.map {
    case (t, i) => if (row.isNullAt(i)) null else write(row.get(i, t), t)
  }

  private def elements(array: ArrayData, t: DataType): Vector[Any] =
    Vector.tabulate(array.numElements)(i => if (array.isNullAt(i)) null else write(array.get(i, t), t))

  def read(json: JsonNode, dataType: DataType): Any = if (json.isNull) null else dataType match {
    case BooleanType => json.asBoolean
    case ByteType => json.asInt.toByte
    case ShortType => json.asInt.toShort
    case IntegerType | DateType | _: YearMonthIntervalType => json.asInt
    case FloatType => json.asText.toDouble.toFloat
    case DoubleType => json.asText.toDouble
    case t: DecimalType => Decimal(new java.math.BigDecimal(json.asText), t.precision, t.scale)
    case _: StringType if json.isObject => UTF8String.fromBytes(hex.parseHex(json.get("hex").asText))
    case _: StringType => UTF8String.fromString(json.asText)
    case BinaryType => hex.parseHex(json.asText)
    case t: ArrayType => array(Json.items(json), t.elementType)
    case t: MapType =>
      val entries = Json.items(json)
      new ArrayBasedMapData(
        array(entries.map(_.get(0)), t.keyType), array(entries.map(_.get(1)), t.valueType))
    case t: StructType => readRow(json, t)
    case _ if json.isIntegralNumber => json.asLong
    case other if other.typeName == "variant" =>
      Compat.parseVariant(Literal(json.asText)).eval()
    case other => Cast(Literal(json.asText), other, Some("UTC")).eval()
  }

  def readRow(json: JsonNode, schema: StructType): InternalRow =
    new GenericInternalRow(Array.tabulate[Any](schema.length)(i => read(json.get(i), schema(i).dataType)))

  private def array(items: Seq[JsonNode], t: DataType): ArrayData =
    new GenericArrayData(items.map(read(_, t)).toArray[Any])
}
