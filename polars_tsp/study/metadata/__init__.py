"""The signs by which numeric columns that describe the samples are told from measurements."""
