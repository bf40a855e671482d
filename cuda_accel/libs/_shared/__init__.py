"""What the libraries have in common, in one module for each job."""
