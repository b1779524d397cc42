"""What the oracles that run real jobs share: the ways to vary a job, and how to judge its answer."""
