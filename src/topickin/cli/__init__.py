"""The commands. They parse, call the API and print; nothing else in the package prints."""
