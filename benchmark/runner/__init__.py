"""Planning runs, executing them and keeping their records."""
