package org.apache.spark.sql.catalyst.verifier

import java.io.{BufferedReader, File, InputStreamReader, PrintStream}
import java.nio.charset.StandardCharsets.UTF_8
import java.util.concurrent.{ConcurrentHashMap, LinkedBlockingQueue}

import com.fasterxml.jackson.databind.JsonNode

import org.apache.spark.util.Utils

/** Answers requests in order: one JSON object a line on standard input, one on standard output. */
object Main {
  // Catalyst recurses over trees, and a long chain of operators is a deep one.
  private val StackBytes = 1L << 30

  def main(args: Array[String]): Unit = {
    val replies = new PrintStream(System.out, false, "UTF-8")
    System.setOut(System.err)
    val requests = new LinkedBlockingQueue[String]
    val serve: Runnable = () => while (true) {
      replies.println(Json.write(answer(Json.read(requests.take()))))
      replies.flush()
    }
    val worker = new Thread(null, serve, "verifier", StackBytes)
    worker.setContextClassLoader(new RememberingLoader(getClass.getClassLoader))
    worker.start()
    val input = new BufferedReader(new InputStreamReader(System.in, UTF_8))
    Iterator.continually(input.readLine()).takeWhile(_ != null).foreach(requests.put)
    // End of input means that Python is gone, however it died and whatever is running here.
    try Utils.deleteRecursively(new File(args(0))) finally Runtime.getRuntime.halt(0)
  }

  private def answer(request: JsonNode): Map[String, Any] =
    try Map("ok" -> dispatch(request)) catch {
      case error: Throwable => Map("failed" -> Errors.describeFailure(error))
    }

  private def dispatch(request: JsonNode): Any = request.get("op").asText match {
    case "start" => Sessions.start(request)
    case "extensions" => Sessions.extensionsInSettings
    case "rules" => Tracer.catalogue(Sessions.enter(request))
    case "plan" => Plans.plan(request)
    case "tree" => Errors.inBridge(Plans.tree(request))
    case "result" => Errors.inBridge(Plans.result(request))
    case "simplify" => Errors.inBridge(Plans.simplify(request))
    case "run" => Errors.inBridge(Plans.run(request))
    case "compareColumns" => Errors.inBridge(Plans.compareColumns(request))
    case "columnBranches" => Errors.inBridge(Plans.columnBranches(request))
    case "rewritten" => Errors.inBridge(Plans.rewritten(request))
    case "forget" => Plans.forget(request)
    case "query" => EndToEnd.query(request)
    case "warmUp" => WarmUp.start(request)
    case "warmUpCollations" => WarmUp.collations()
    case "columns" => Language.columns(request)
    case "expression" => Language.checkExpression(request)
    case "settings" => Language.checkSettings(request)
    case "defaults" => Language.defaults
    case "parquet" => Language.readParquet(request)
    case "kinds" => Classes.kinds(request)
    case "mentions" => Classes.mentions(request)
    case "branches" => Classes.branches(request)
    case "functions" => Registry.functions(request)
    case "sample" => Registry.sample(request)
    case "describeCall" => Evaluation.describe(request)
    case "evaluateCall" => Evaluation.evaluate(request)
    case "inspectCall" => Inspection.inspect(request)
    case "ownCode" => OwnCode.describe(request)
    case "probeCode" => OwnCode.probe(request)
    case "mayAccept" => Signatures.mayAccept(request)
    case "planCall" => Evaluation.planned(request)
    case "example" => Examples.run(request)
    case "statement" => Statements.parse(request)
    case "variablePlaces" => Variables.places(request)
    case "markerCasts" => Variables.casts(request)
    case "outline" => Outline.of(request.get("sql").asText)
  }
}

/** Compiling generated code asks for the same missing classes each time, and each miss searches every jar. */
class RememberingLoader(parent: ClassLoader) extends ClassLoader(parent) {
  private val missing = new ConcurrentHashMap[String, ClassNotFoundException]

  override def loadClass(name: String, resolve: Boolean): Class[_] = {
    Option(missing.get(name)).foreach(throw _)
    try super.loadClass(name, resolve) catch {
      case error: ClassNotFoundException => missing.put(name, error); throw error
    }
  }
}
