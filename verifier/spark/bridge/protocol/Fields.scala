package org.apache.spark.sql.catalyst.verifier

/** The arguments of a case class, by name. Scala 2.12 does not keep the names itself. */
object Fields {
  def of(node: Product): Seq[(String, Any)] = {
    val labels = names.get(node.getClass)
    node.productIterator.toList.zipWithIndex.map { case (value, i) => labels.lift(i).getOrElse(s"_$i") -> value }
  }

  private val names = new ClassValue[Seq[String]] {
    // Constructors come in no set order. The primary one is that whose parameters are members.
    override def computeValue(c: Class[_]): Seq[String] = {
      val members = c.getDeclaredFields.map(f => (f.getName, f.getType: Any)).toSet ++
        c.getMethods.filter(_.getParameterCount == 0).map(m => (m.getName, m.getReturnType: Any))
      val primary = c.getDeclaredConstructors.sortBy(_.toString).maxBy { constructor =>
        val kept = constructor.getParameters.count(p => members((p.getName, p.getType)))
        (kept, kept - constructor.getParameterCount)
      }
      primary.getParameters.toSeq.map(_.getName).filter(_ != "$outer")
    }
  }
}
