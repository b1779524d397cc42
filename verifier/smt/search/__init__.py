"""Solves for rows that get through a query, or on which two queries differ. docs/rows.md gives the method.

Nothing here proves anything. Numbers are exact and never overflow, which keeps z3 quick, and Spark runs what is found.
"""
