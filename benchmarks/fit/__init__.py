"""Fitting the weights, and scoring each family of runs with weights that were fitted without it."""
