"""What is played: arms, problems and targets."""
