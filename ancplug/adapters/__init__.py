"""Other libraries' objects into the model, without importing those libraries."""
