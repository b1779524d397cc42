package org.apache.spark.sql.catalyst.verifier

import java.nio.file.Files

import org.apache.hadoop.fs.{FileUtil, Path}
import org.apache.hadoop.mapreduce.{Job, TaskAttemptID}
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Alias
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project}
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, InMemoryFileIndex, LogicalRelation}
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.types.{StructField, StructType}

/** Puts a Parquet file in the place of a query's table. Spark's own writer makes it, at a tenth of the cost of an INSERT. */
object ParquetSlot {
  def reading[T](spark: Compat.Session, plan: LogicalPlan, rows: Seq[InternalRow])(run: LogicalPlan => T): T = {
    val folder = Files.createTempDirectory("parquet").toFile
    try run(plan.transformUp { case Slot(_, columns) =>
      val (file, format) = (new Path(s"$folder/rows.parquet"), new ParquetFileFormat)
      val schema = StructType(columns.map(column => StructField(column.name, column.dataType)))
      val job = Job.getInstance(spark.sessionState.newHadoopConf())
      val writer = format.prepareWrite(spark, job, Map("compression" -> "none"), schema)
        .newInstance(file.toString, schema, new TaskAttemptContextImpl(job.getConfiguration, new TaskAttemptID))
      try rows.foreach(writer.write) finally writer.close()
      val files = new InMemoryFileIndex(spark, Seq(file), Map.empty, Some(schema))
      val scan = LogicalRelation(HadoopFsRelation(files, new StructType, schema, None, format, Map.empty)(spark))
      Project(scan.output.zip(columns).map { case (read, column) => Alias(read, column.name)(column.exprId) }, scan)
    }) finally FileUtil.fullyDelete(folder)
  }
}
