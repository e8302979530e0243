"""Scripts to statements: splitting, variables, and places in the file."""
