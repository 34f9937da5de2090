"""From a file or a DataFrame to a Table, whose columns have no roles yet."""
