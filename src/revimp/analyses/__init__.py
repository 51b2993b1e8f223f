"""The kinds of analysis that a study can declare, and what they share."""
