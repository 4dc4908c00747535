"""The words of any script: finding, folding and stemming them. Text in plain ASCII needs none of this."""
