"""Plain frozen data that hooks take and return."""
