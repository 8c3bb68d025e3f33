"""Naming the cause of a divergence, and measuring fixtures, by switching the reference to a porter's mistakes."""
