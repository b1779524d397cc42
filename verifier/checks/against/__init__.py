"""`--against`: the same cases on a second Spark, or under other settings."""
