"""What sits above the fitted topics: themes, names, edits and prevalence."""
