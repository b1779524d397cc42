"""`verifier diff`: which models of a project does a change alter?"""
