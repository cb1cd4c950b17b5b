"""Finding injections and canaries in text, as Polars expressions."""
