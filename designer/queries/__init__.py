"""What an operation's function takes, means and answers, whatever the layout and the database."""
