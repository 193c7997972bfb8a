"""What a simulation gives back: measures, results, their plots and their file."""
