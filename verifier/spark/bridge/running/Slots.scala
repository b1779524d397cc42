package org.apache.spark.sql.catalyst.verifier

import java.util.concurrent.atomic.AtomicLong

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.{Partition, SparkContext, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.{InternalRow, TableIdentifier}
import org.apache.spark.sql.catalyst.analysis.MultiInstanceRelation
import org.apache.spark.sql.catalyst.catalog._
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeReference, BoundReference, InterpretedUnsafeProjection, UnsafeProjection}
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser
import org.apache.spark.sql.catalyst.plans.logical.{LeafNode, LogicalPlan, Statistics}
import org.apache.spark.sql.catalyst.plans.physical.{Partitioning, SinglePartition}
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.execution.{LeafExecNode, SparkPlan, SparkStrategy}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DataType, StructField, StructType}

/** A table whose rows the optimizer cannot see, so that one plan serves many databases. */
case class Slot(table: String, output: Seq[Attribute]) extends LeafNode with MultiInstanceRelation {
  override def newInstance(): LogicalPlan = copy(output = output.map(_.newInstance()))
  // Too large to broadcast: a broadcast would have to be planned again for each database.
  override def computeStats(): Statistics = Statistics(sizeInBytes = BigInt(1L << 30))
}

case class SlotExec(table: String, output: Seq[Attribute]) extends LeafExecNode {
  override def outputPartitioning: Partitioning = SinglePartition
  override protected def doExecute(): RDD[InternalRow] = new SlotRDD(sparkContext, table)
}

class SlotRDD(sc: SparkContext, table: String) extends OnePartitionRDD(sc) {
  override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] = {
    Slots.scans.incrementAndGet()
    Slots.rows(table).iterator
  }
}

abstract class OnePartitionRDD(sc: SparkContext) extends RDD[InternalRow](sc, Nil) {
  override protected def getPartitions: Array[Partition] = Array(OnlyPartition)
}

object OnlyPartition extends Partition {
  override def index: Int = 0
}

object Slots {
  type Database = Map[String, Seq[InternalRow]]

  /** Local mode has one JVM, so tasks read the database in use from here. */
  @volatile var rows: Database = Map.empty
  /** Of that database, in the request. */
  @volatile var position: Int = 0
  /** How often a physical plan has read a table. */
  val scans = new AtomicLong

  object Strategy extends SparkStrategy {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
      case Slot(table, output) => Seq(SlotExec(table, output))
      case _ => Nil
    }
  }

  private val fields = mutable.Map.empty[String, StructField]
  private val writers = mutable.Map.empty[Seq[DataType], UnsafeProjection]

  def schemas(tables: JsonNode): Map[String, StructType] = Json.items(tables).map { table =>
    table.get("name").asText -> StructType(Json.items(table.get("columns")).map { column =>
      val sql = column.get(1).asText
      fields.getOrElseUpdate(sql, field(sql)).copy(name = column.get(0).asText, nullable = column.get(2).asBoolean)
    })
  }.toMap

  /** CHAR and VARCHAR go into the metadata, where the analyzer looks for them. No setting changes what a type's name means. */
  private def field(sql: String): StructField = SQLConf.withExistingConf(new SQLConf) {
    CharVarcharUtils.replaceCharVarcharWithStringInSchema(new StructType().add("c", CatalystSqlParser.parseDataType(sql))).head
  }

  def database(json: JsonNode, schemas: Map[String, StructType]): Database =
    schemas.map { case (name, schema) => name -> unsafeRows(json.get(name), schema) }

  def unsafeRows(rows: JsonNode, schema: StructType): Seq[InternalRow] = {
    if (writers.size > 1000) writers.clear()
    val toUnsafe = writers.getOrElseUpdate(schema.map(_.dataType), InterpretedUnsafeProjection.createProjection(
      schema.zipWithIndex.map { case (field, i) => BoundReference(i, field.dataType, nullable = true) }))
    Json.items(rows).map(row => toUnsafe(Values.readRow(row, schema)).copy())
  }

  /** Makes the request's tables and views the only temporary views of the session. */
  def define(open: Sessions.Open, request: JsonNode): Unit = {
    val views = request.get("views")
    // A view keeps the settings under which it was made.
    val key = request.get("tables").toString + (if (views.size == 0) "" else views.toString + open.settings)
    if (open.defined != key) {
      clear(open)
      for ((name, schema) <- schemas(request.get("tables"))) {
        val output = schema.map(f => AttributeReference(f.name, f.dataType, f.nullable, f.metadata)())
        val meta = CatalogTable(
          TableIdentifier(name), CatalogTableType.VIEW, CatalogStorageFormat.empty, schema,
          properties = Map(CatalogTable.VIEW_STORING_ANALYZED_PLAN -> "true"))
        open.spark.sessionState.catalog
          .createTempView(name, TemporaryViewRelation(meta, Some(Slot(name, output))), true)
      }
      Views.define(open, views)
      open.defined = key
    }
  }

  def clear(open: Sessions.Open): Unit = {
    open.defined = ""
    open.spark.sessionState.catalog.clearTempTables()
    Functions.clear(open.spark)
  }
}
