"""Reading and writing tables, and deciding what their columns mean."""
