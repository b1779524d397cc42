"""Many generated cases for each subject: in batches, on several processes or machines. Private."""
