"""The models behind the minutes: a network that reads a stretch of talk, and small choosers that build on it."""
