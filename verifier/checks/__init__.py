"""The jobs that join Spark, the prover and the strategies. Private."""
