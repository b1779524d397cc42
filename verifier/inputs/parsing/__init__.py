"""From SQL text to statements and table definitions, through Spark's parser."""
