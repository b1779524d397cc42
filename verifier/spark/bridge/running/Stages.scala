package org.apache.spark.sql.catalyst.verifier

import java.io.StringReader
import java.util.{ArrayList, HashMap, LinkedHashMap}

import org.codehaus.commons.compiler.util.reflect.ByteArrayClassLoader
import org.codehaus.janino.{ClassLoaderIClassLoader, Parser, Scanner, UnitCompiler}
import org.codehaus.janino.util.ClassFile

import org.apache.spark.sql.catalyst.expressions.codegen.{CodeAndComment, CodeGenerator, GeneratedClass}

/**
 * Compiles whole-stage code with Janino, as Spark does. Spark has it look up every class that the code names anew
 * for each stage; here all stages share the lookups. Code that fails here goes to Spark, so the error is Spark's.
 */
object Stages {
  private val Kept = 400
  private val Package = "org.apache.spark.sql.catalyst.expressions"
  private val Imports = Seq(
    "unsafe.Platform", "unsafe.types.UTF8String", "unsafe.types.CalendarInterval", "sql.types.Decimal",
    "sql.catalyst.InternalRow", "sql.catalyst.util.ArrayData", "sql.catalyst.util.MapData", "TaskContext",
    "sql.errors.QueryExecutionErrors")
  private val Opening = s"package $Package;" + Imports.map(name => s"import org.apache.spark.$name;").mkString +
    s"public class GeneratedClass extends ${classOf[GeneratedClass].getName} {"

  private lazy val parent = Thread.currentThread.getContextClassLoader
  private lazy val lookups = new ClassLoaderIClassLoader(parent)
  private val compiled = new LinkedHashMap[String, GeneratedClass](Kept, 0.75f, true) {
    override def removeEldestEntry(eldest: java.util.Map.Entry[String, GeneratedClass]): Boolean = size > Kept
  }

  def compile(code: CodeAndComment): GeneratedClass = synchronized {
    compiled.computeIfAbsent(code.body, body => Errors.attempt(quickly(body)).getOrElse(CodeGenerator.compile(code)._1))
  }

  private def quickly(body: String): GeneratedClass = {
    val unit = new Parser(new Scanner(null, new StringReader(s"$Opening\n$body\n}"))).parseAbstractCompilationUnit()
    val files = new ArrayList[ClassFile]
    new UnitCompiler(unit, lookups).compileUnit(false, false, false, files)
    val classes = new HashMap[String, Array[Byte]]
    files.forEach(file => classes.put(file.getThisClassName, file.toByteArray))
    val loaded = new ByteArrayClassLoader(classes, parent).loadClass(s"$Package.GeneratedClass")
    loaded.getConstructor().newInstance().asInstanceOf[GeneratedClass]
  }
}
