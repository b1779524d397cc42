"""When two answers count as different. The oracles and `verifier prove` share it."""
