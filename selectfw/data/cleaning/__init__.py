"""From a Table to a Dataset: the roles of its columns, and the rows that count."""
