"""From mismatches to findings: blame, status, minimizing, confirmation and grouping. Private."""
