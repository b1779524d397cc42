"""Shows a minimized mismatch in an end-to-end run, and finds the settings that avoid it."""
