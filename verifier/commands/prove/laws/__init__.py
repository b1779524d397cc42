"""Laws: rewrites with holes, proved for every expression in their place. docs/laws.md gives the argument."""
