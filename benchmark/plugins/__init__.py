"""What a method or a dataset is, and how they are found."""
