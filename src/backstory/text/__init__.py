"""Pure functions over text: terms, token counts, cleaning and redaction."""
