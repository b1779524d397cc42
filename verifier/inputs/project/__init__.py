"""A data team's models, from a folder of SQL files or from what dbt compiled."""
