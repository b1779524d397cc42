"""Reads users' files: SQL scripts, schemas and pairs. Nothing in them is ever executed as a command. Private."""
