"""What one row of each kind of node is made of."""
