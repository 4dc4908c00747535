"""What a store sends to its hub, and how it takes in what other devices sent."""
