"""Put all systems' texts for an item in order."""
