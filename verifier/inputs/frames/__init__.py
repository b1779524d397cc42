"""DataFrame code as a case: it is called on stand-ins for the tables, and Spark's plan of the result is taken."""

from verifier.inputs.frames.building import frame_case, framed, name_of

__all__ = ["frame_case", "framed", "name_of"]
