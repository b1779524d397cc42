package org.apache.spark.sql.catalyst.verifier

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import com.fasterxml.jackson.module.scala.DefaultScalaModule

object Json {
  private val mapper = new ObjectMapper().registerModule(DefaultScalaModule)

  def read(text: String): JsonNode = mapper.readTree(text)
  def write(value: Any): String = mapper.writeValueAsString(value)

  def items(array: JsonNode): Vector[JsonNode] = Vector.tabulate(array.size)(array.get)
  def strings(array: JsonNode): Vector[String] = items(array).map(_.asText)
  def pairs(array: JsonNode): Vector[(String, String)] =
    items(array).map(pair => pair.get(0).asText -> pair.get(1).asText)
}
