"""From the names and the code that a user gives to the subjects of a campaign."""
