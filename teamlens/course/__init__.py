"""The vocabulary that every stage shares: records, the CPS model, the kinds of finding and the settings."""
