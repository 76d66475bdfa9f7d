"""What every save goes through: the conflict check, word of what it drops, and happening once."""
