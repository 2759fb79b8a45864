"""From a frame to a checked study: which columns are what. Every call comes in this way."""
