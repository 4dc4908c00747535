"""A device's side of a hub: the protocol, the client, the exchange and the relay."""
