"""Clusterings without proofs: `start`, and the steps that other algorithms share."""
