"""People rate meetings from 1 to 5; a model learns from them, asks for the next, and ranks the rest."""
