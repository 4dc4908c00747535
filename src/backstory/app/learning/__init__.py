"""Having a model that the user named read the history: the ways to reach one, and a run with its budget."""
