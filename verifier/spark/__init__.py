"""Real Spark: the JVM's life, tracing and runs. Private, and it knows no z3."""
