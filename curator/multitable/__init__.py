"""`merge`: one table with a row for each material, from several tables or runs."""
