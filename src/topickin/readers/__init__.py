"""Files and frames to a corpus."""
