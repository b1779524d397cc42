"""What each plan node means on tables of a bounded size."""
