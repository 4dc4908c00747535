"""One module for each part of the navigation. Each lists its `ROUTES`."""
