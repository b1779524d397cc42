"""One module for each way to see that an answer is wrong. `registry` lists them. Private."""
