"""The public Python surface. The command line and the service are thin layers over it."""
