"""What a scored meeting shows: participation, minutes, findings, flags and engagement."""
