"""Candidates and actions to pairs, features and a confidence."""
