"""What a study keeps."""
