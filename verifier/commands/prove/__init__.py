"""The parts of `verifier prove`: what two scripts do, what must agree, and whether it does."""
