"""What is kept of each run. Every table, and the MLflow store, is made from records."""
