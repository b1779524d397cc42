"""DDL that Spark does not parse: that of PostgreSQL and MySQL, and constraints that this release has no words for."""
