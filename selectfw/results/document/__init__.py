"""`results.json`. Nothing outside this folder knows its layout."""
