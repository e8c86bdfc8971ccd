"""Running in shards: processes that share at most a folder. The docs on clusters give the format."""
