"""Arguments in, exit status out. Private."""
