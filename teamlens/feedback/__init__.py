"""Which messages are due, the drafter that needs no LLM, and the checks that every draft passes."""
