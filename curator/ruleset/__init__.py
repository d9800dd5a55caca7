"""Loading rules, binding them to a table, and exporting them to pandera."""
