"""CSV and JSON files, as rows of a table."""
