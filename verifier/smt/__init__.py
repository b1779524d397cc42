"""What each operator means, and the prover. Private, and it knows no Spark."""
