"""Chunks of logs over cores or Ray, into a store or a folder."""
