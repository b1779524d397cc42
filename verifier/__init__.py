"""Does this Spark rewrite change an answer?"""

__version__ = "0.1.0"
