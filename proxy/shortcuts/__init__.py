"""What follows from the settings and the model: who is tracked, and which links they get."""
