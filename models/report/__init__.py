"""`minpath report`: a module works out each section's figures, and `documents` writes them out."""
