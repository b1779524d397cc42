"""Whether one plan is a right rewrite of another: for tables of any size, or up to a bound."""
