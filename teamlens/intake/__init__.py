"""Files to meetings of known students: identity, consent, copies and dates."""
