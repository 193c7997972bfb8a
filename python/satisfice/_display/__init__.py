"""Tables, plots and progress bars. Nothing here knows of bandits."""
