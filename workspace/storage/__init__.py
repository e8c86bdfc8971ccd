"""The two kinds of storage. What is saved is durable, and a failure is one clear message."""
