"""What a study or a campaign found, as frozen records. They compute nothing, and know no file's layout."""
