package org.apache.spark.sql.catalyst.verifier

import java.util.HexFormat

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Cast, GenericInternalRow, Literal}
import org.apache.spark.sql.catalyst.util.{ArrayBasedMapData, ArrayData, GenericArrayData, MapData}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Values and types as JSON. */
object Values {
  private val hex = HexFormat.of()
  private val Bounded = """((?:var)?char\(\d+\)).*""".r

  def typeOf(dataType: DataType): Map[String, Any] = described(dataType, Compat.collation)

  /** As DDL has it, where only a string with no COLLATE clause takes the table's default. */
  def declaredType(dataType: DataType): Map[String, Any] = described(dataType, s =>
    if (Compat.collation(s).isEmpty && Compat.hasCollateClause(s)) "UTF8_BINARY" else Compat.collation(s))

  private def described(dataType: DataType, collation: StringType => String): Map[String, Any] = {
    def nested(name: String, parts: Seq[(String, DataType)]): Map[String, Any] =
      Map("name" -> name, "labels" -> parts.map(_._1), "parts" -> parts.map(p => described(p._2, collation)))
    dataType match {
      case d: DecimalType => Map("name" -> "decimal", "precision" -> d.precision, "scale" -> d.scale)
      case s: StringType => Map("collation" -> collation(s), "name" -> (s.catalogString match {
        case Bounded(name) => name
        case _ => "string"
      }))
      case a: ArrayType => nested("array", Seq("" -> a.elementType))
      case m: MapType => nested("map", Seq("" -> m.keyType, "" -> m.valueType))
      case s: StructType => nested("struct", s.map(f => f.name -> f.dataType))
      case other => Map("name" -> other.catalogString)
    }
  }

  /**
   * Two results are the same exactly when their JSON is. With `exact`, nothing that a function could see is lost, such
   * as the order of a map, and a value that cannot be written so is an error.
   */
  def write(value: Any, dataType: DataType, exact: Boolean = false): Any = (value, dataType) match {
    case (null, _) => null
    case (_, udt: UserDefinedType[_]) => write(value, udt.sqlType, exact)
    case (_: Boolean | _: Byte | _: Short | _: Int | _: Long, _) => value
    case (f: Float, _) => f.toDouble.toString
    case (d: Double, _) => d.toString
    case (d: Decimal, t: DecimalType) =>
      val digits = d.toJavaBigDecimal.stripTrailingZeros
      digits.setScale(math.max(digits.scale, t.scale)).toPlainString
    case (s: UTF8String, _) =>
      val text = s.toString
      val valid = java.util.Arrays.equals(UTF8String.fromString(text).getBytes, s.getBytes)
      if (valid) text else Map("hex" -> hex.formatHex(s.getBytes))
    case (bytes: Array[Byte], _) => hex.formatHex(bytes)
    case (a: ArrayData, t: ArrayType) => elements(a, t.elementType, exact)
    case (m: MapData, t: MapType) =>
      val entries = elements(m.keyArray, t.keyType, exact).zip(elements(m.valueArray, t.valueType, exact)).map(e => Seq(e._1, e._2))
      if (exact) entries else entries.sortBy(Json.write)
    case (row: InternalRow, t: StructType) => writeRow(row, t.map(_.dataType), exact)
    case _ if dataType.typeName == "variant" => Compat.writeVariant(value, exact)
    case _ =>
      require(!exact || dataType == CalendarIntervalType, s"${dataType.catalogString} has no exact text")
      String.valueOf(Cast(Literal(value, dataType), StringType, Some("UTC")).eval())
  }

  def writeRow(row: InternalRow, types: Seq[DataType], exact: Boolean = false): Seq[Any] = types.zipWithIndex.map {
    case (t, i) => if (row.isNullAt(i)) null else write(row.get(i, t), t, exact)
  }

  private def elements(array: ArrayData, t: DataType, exact: Boolean): Vector[Any] =
    Vector.tabulate(array.numElements)(i => if (array.isNullAt(i)) null else write(array.get(i, t), t, exact))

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
    case other if other.typeName == "variant" => Compat.readVariant(json)
    case other => Cast(Literal(json.asText), other, Some("UTC")).eval()
  }

  def readRow(json: JsonNode, schema: StructType): InternalRow =
    new GenericInternalRow(Array.tabulate[Any](schema.length)(i => read(json.get(i), schema(i).dataType)))

  private def array(items: Seq[JsonNode], t: DataType): ArrayData =
    new GenericArrayData(items.map(read(_, t)).toArray[Any])
}
