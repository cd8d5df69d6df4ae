"""Raw text to words: normalising, segmenting and stop words."""
