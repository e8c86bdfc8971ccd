"""A study on paper: its spec, the cutting of texts, counterbalancing and the design check. Pure."""
