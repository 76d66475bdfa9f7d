"""What the data is and how it is used. Knows no database."""
