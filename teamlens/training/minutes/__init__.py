"""Train the models behind the minutes."""
