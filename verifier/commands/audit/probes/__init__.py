"""One file for each group of the checklist's lines. A probe runs a call, and notes what it sees."""
