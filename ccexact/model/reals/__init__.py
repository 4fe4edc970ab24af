"""Irrational costs: enclosures of any width, and exact signs where those can be had."""
