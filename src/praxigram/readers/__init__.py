"""Making a Study from files."""
