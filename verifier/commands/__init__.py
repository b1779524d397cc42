"""One module or package for each command. Each picks its oracles, and returns `Results`. Private."""
